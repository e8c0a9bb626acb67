// Unfolding the site tree in place, and finding it as it was left after going Back.

import { find, onClick, peek } from "./screens.js";

const tree = find(".tree");

async function unfold(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const screen = await peek(link);
  if (!screen) return;
  const rows = [...find(".tree > ul", screen).children];
  const hadFocus = link === document.activeElement;
  link.parentElement.replaceWith(...rows);
  if (hadFocus) find("summary, a", rows[0]).focus();
  remember();
}

function remember() {
  history.replaceState({ tree: tree.innerHTML.replaceAll(' aria-busy="true"', ""), scrollY }, "");
}

if (tree) {
  const isReturn = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (isReturn && history.state?.tree) {
    tree.innerHTML = history.state.tree;
    scrollTo(0, history.state.scrollY);
  }
  document.addEventListener("click", ({ target }) => target.closest("a") && remember(), true);
  onClick("[data-unfold]", unfold);
  // `toggle` does not bubble, so it is caught on its way down.
  tree.addEventListener(
    "toggle",
    ({ target }) => {
      const link = find(":scope > ul > li:only-child > [data-unfold]", target);
      if (target.open && link) unfold(link);
    },
    true,
  );
}
