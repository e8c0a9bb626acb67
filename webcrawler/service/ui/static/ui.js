// Every screen works without this. It saves reloading: for progress, for stepping through hits, and in the tree.

const find = (selector, within = document) => within.querySelector(selector);
const parse = (markup) => new DOMParser().parseFromString(markup, "text/html");

/** The screen that a link leads to. Where that fails, the link is followed, so that the user sees why. */
async function peek(link) {
  const answer = await fetch(link.href).catch(() => null);
  if (answer?.ok) return parse(await answer.text());
  location.assign(link.href);
}

async function watch(panel) {
  const answer = await fetch(panel.dataset.watch).catch(() => null);
  find("#offline").hidden = Boolean(answer);
  if (answer && answer.status !== 200) return location.replace("/ui");
  if (answer) find("#progress").replaceWith(find("#progress", parse(await answer.text())));
  setTimeout(watch, 500, panel);
}

async function step(link) {
  const screen = await peek(link);
  if (!screen) return;
  const frame = find("iframe");
  const [shown, wanted] = [frame, find("iframe", screen)].map((each) => each?.getAttribute("src"));
  if (shown.split("#")[0] === wanted?.split("#")[0]) {
    frame.contentWindow.location.replace(wanted);
    find("#stepper [role=status]").textContent = find("#stepper [role=status]", screen).textContent;
    find("#stepper .actions").replaceWith(find("#stepper .actions", screen));
  } else {
    find("main").replaceWith(find("main", screen));
    revealCurrent();
  }
  history.replaceState(null, "", link.href);
  document.getElementById(link.id)?.focus({ preventScroll: true });
}

async function unfold(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const screen = await peek(link);
  if (!screen) return;
  const rows = [...find(".tree > ul", screen).children];
  const hadFocus = link === document.activeElement;
  link.parentElement.replaceWith(...rows);
  if (hadFocus) find("a", rows[0]).focus();
}

/** Scroll the list of pages, and not the window, to the page that is open. */
function revealCurrent() {
  const list = find(".hit-pages ol");
  list?.scrollTo(0, find("[aria-current]", list).offsetTop - list.clientHeight / 3);
}

/** The first audit or search of a large crawl takes seconds, during which the old screen stays. */
function explainWait() {
  const timer = setTimeout(() => (find("#working").hidden = false), 700);
  addEventListener("pagehide", () => {
    clearTimeout(timer);
    find("#working").hidden = true;
  });
}

const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;

document.addEventListener("click", (event) => {
  if (hasModifier(event)) return;
  if (event.target.closest("[data-may-be-slow] a")) explainWait();
  const link = event.target.closest("[data-step], [data-unfold]");
  if (!link) return;
  event.preventDefault();
  ("step" in link.dataset ? step : unfold)(link);
});

find("form[data-may-be-slow]")?.addEventListener("submit", explainWait);

document.addEventListener("keydown", (event) => {
  if (hasModifier(event) || event.target.matches("input, select")) return;
  find(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
});

// `toggle` does not bubble, so it is caught on its way down.
document.addEventListener(
  "toggle",
  ({ target }) => {
    const link = find(":scope > ul > li:only-child > [data-unfold]", target);
    if (target.open && link) unfold(link);
  },
  true,
);

revealCurrent();
if (find("[data-watch]")) watch(find("[data-watch]"));
