// Keeping the first screen current, without touching the form or any card that the user may be typing in.

import { find, findAll, parse } from "./screens.js";

const cardsOf = (screen) => findAll("#jobs > *", screen);
const stagesOf = (screen) => cardsOf(screen).map((card) => card.id + card.dataset.stage).join();

async function screenAt(address) {
  const answer = await fetch(address).catch(() => null);
  find("#offline").hidden = Boolean(answer);
  if (answer?.status === 403) location.reload(); // signed out, as by a restart with a new token
  return answer?.ok ? parse(await answer.text()) : null;
}

function showCards(screen) {
  const kept = (card) => find(`#${card.id}[data-stage="${CSS.escape(card.dataset.stage)}"]`) ?? card;
  const cards = cardsOf(screen).map(kept);
  for (const card of cardsOf(document)) if (!cards.includes(card)) card.remove();
  cards.forEach((card, place) => {
    const there = find("#jobs").children[place];
    if (there !== card) find("#jobs").insertBefore(card, there ?? null);
  });
  find("#stored").replaceWith(find("#stored", screen));
}

async function watch() {
  const progress = await screenAt("/ui/progress");
  if (progress && stagesOf(progress) !== stagesOf(document)) {
    const screen = await screenAt(location.href);
    if (screen) showCards(screen);
  } else if (progress) {
    for (const card of cardsOf(progress)) find(`#${card.id} .live`)?.replaceWith(find(".live", card));
  }
  setTimeout(watch, find(".job") ? 500 : 3000);
}

if (find("#jobs")) watch();
