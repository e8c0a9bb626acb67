const list = document.querySelector("#notes");
const button = document.querySelector("#load-more");

button.addEventListener("click", async () => {
  button.disabled = true;
  const { notes, next } = await (await fetch(button.dataset.next)).json();
  for (const textContent of notes) {
    list.append(Object.assign(document.createElement("li"), { className: "note", textContent }));
  }
  button.dataset.next = next;
  button.disabled = false;
  if (!next) button.remove();
});
