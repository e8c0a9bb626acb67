// Stepping through a stored page's hits, and changing to its text where the page itself cannot show one.

import { find, findAll, hasModifier, onClick, peek } from "./screens.js";

const withoutHit = (address) => address?.split("#")[0];
const isText = () => find("#as-text").ariaPressed === "true";

/** `why` names the remark that explains a change which the user did not ask for. */
function showAs(text, why) {
  const frame = find("iframe");
  find("#as-text").ariaPressed = String(text);
  for (const remark of findAll("[data-unseen]")) remark.hidden = remark.dataset.unseen !== why;
  // A new frame, since loading another page into the old one would add to the browser's history.
  frame.replaceWith(Object.assign(frame.cloneNode(), { src: frame.dataset[text ? "text" : "page"] }));
}

let userChoseText = null;
onClick("#as-text", () => showAs((userChoseText = !isText())));

async function step(id) {
  const link = document.getElementById(id);
  const screen = link && (await peek(link));
  if (!screen) return;
  const [frame, wanted] = [find("iframe"), find("iframe", screen)];
  if (withoutHit(frame.dataset.page) === withoutHit(wanted?.dataset.page)) {
    Object.assign(frame.dataset, wanted.dataset);
    frame.contentWindow.location.replace(frame.dataset[isText() ? "text" : "page"]);
    find("#stepper [role=status]").textContent = find("#stepper [role=status]", screen).textContent;
    find("#stepper .actions").replaceWith(find("#stepper .actions", screen));
  } else {
    find("main").replaceWith(find("main", screen));
    if (userChoseText) showAs(true);
    revealCurrent();
  }
  if (userChoseText === false) userChoseText = null;
  history.replaceState(null, "", link.href);
  document.getElementById(id)?.focus({ preventScroll: true });
}

// One after another, so that each of several quick presses is a step.
let steps = Promise.resolve();
const queueStep = (id) => (steps = steps.then(() => step(id)));
onClick("[data-step]", (link) => queueStep(link.id));

function press(key) {
  const id = { n: "next", p: "previous" }[key.toLowerCase()];
  if (typeof id === "string") queueStep(id);
}

document.addEventListener("keydown", (event) => {
  if (!hasModifier(event) && !event.target.matches("input, select, textarea")) press(event.key);
});

addEventListener("message", ({ source, data }) => {
  if (!source || source !== find("iframe")?.contentWindow) return;
  if (data.key) press(data.key);
  if (data.unseen && !isText() && userChoseText === null) showAs(true, data.unseen);
});

/** Scroll the list of pages to the open one, and on a small screen the window to the page's frame. */
function revealCurrent() {
  const list = find(".hit-pages ol");
  list?.scrollTo(0, find("[aria-current]", list).offsetTop - list.clientHeight / 3);
  const frame = find("#stepper") && find("iframe").getBoundingClientRect();
  if (frame && frame.top + frame.height * 0.6 > innerHeight) find(".reader").scrollIntoView();
}

revealCurrent();
