// Sending the start form in the background, so that a refusal leaves its passwords and files in place.

import { find, onClick, parse } from "./screens.js";

const form = find("form.start");

/** The answer's screen, or null where the service has gone on to another. */
async function send(address) {
  const request = { method: "POST", body: new FormData(form), redirect: "manual" };
  const answer = await fetch(address, request).catch(() => null);
  if (!answer) return parse("<main><p role=alert>The service does not answer, or a chosen file has changed.");
  if (answer.type === "opaqueredirect" || answer.status === 403) return location.assign("/ui");
  return parse(await answer.text());
}

const complaintIn = (screen) => find("[role=alert], .empty p", screen);

async function start(event) {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const screen = await send(form.action);
  if (!screen) return;
  form.ariaBusy = null;
  const complaint = complaintIn(screen);
  Object.assign(find("#refusal"), { textContent: complaint?.textContent ?? "That did not work.", hidden: false });
  const field = find(`[data-argument="${complaint?.dataset.blames}"]`);
  field?.closest("details")?.setAttribute("open", "");
  find("[aria-invalid]")?.removeAttribute("aria-invalid");
  field?.setAttribute("aria-invalid", "true");
  (field?.closest(".options") ?? find(".folds")).after(find("#refusal"));
  field?.focus();
  find("#refusal").scrollIntoView({ block: "nearest" });
}

form?.addEventListener("submit", start);
form?.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
addEventListener("pageshow", () => form?.removeAttribute("aria-busy"));

onClick("[data-preview]", async () => {
  find("#preview").textContent = "Reading the stored page…";
  const screen = await send("/ui/preview");
  if (screen) find("#preview").replaceChildren(find(".preview", screen) ?? complaintIn(screen));
});
