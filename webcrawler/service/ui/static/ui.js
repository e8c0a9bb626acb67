// The screens work without scripts. These save reloading, and keep what the user has typed or unfolded.

import "./home.js";
import "./reader.js";
import "./start_form.js";
import "./tree.js";
import { find, findAll, hasModifier } from "./screens.js";

// The first audit or search of a large crawl takes seconds, during which the old screen stays.
function explainWait() {
  const timer = setTimeout(() => (find("#working").hidden = false), 700);
  addEventListener("pagehide", () => {
    clearTimeout(timer);
    find("#working").hidden = true;
  });
}

document.addEventListener("click", (event) => {
  if (!hasModifier(event) && event.target.closest("[data-may-be-slow] a")) explainWait();
});
document.addEventListener("submit", ({ target, submitter }) => {
  if (target.matches("[data-may-be-slow]") && !submitter?.matches("[data-download]")) explainWait();
});

// The service tells times in UTC.
const local = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
for (const time of findAll("time[data-local]")) time.textContent = local(time.dateTime);
for (const option of findAll("option[data-started]")) {
  option.text = option.text.replace(/^.*? UTC/, local(option.dataset.started));
}
const nextRun = find("#next_at");
if (nextRun) {
  const minutesBehind = (time) => new Date(time).getTimezoneOffset() || 0;
  if (nextRun.value) nextRun.valueAsNumber -= minutesBehind(nextRun.valueAsNumber) * 60_000;
  nextRun.form.addEventListener("submit", () => (nextRun.form.minutes_behind.value = minutesBehind(nextRun.value)));
}

// In the link graph, pointing at a node shows all of its arrows and no others.
for (const drawing of findAll(".graph svg")) {
  const light = ({ target }) => {
    const node = target.closest("[data-node]")?.dataset.node;
    drawing.classList.toggle("pointed", Boolean(node));
    for (const arrow of findAll(".arrow", drawing)) {
      arrow.classList.toggle("out", arrow.dataset.from === node);
      arrow.classList.toggle("in", arrow.dataset.to === node);
    }
  };
  for (const kind of ["pointerover", "pointerleave", "focusin"]) drawing.addEventListener(kind, light);
}

const tabs = find(".tabs");
tabs?.scrollTo(find("[aria-current]", tabs)?.offsetLeft - tabs.clientWidth / 3, 0);
for (const part of findAll("[data-needs-script]")) part.hidden = false;
