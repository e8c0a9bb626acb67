// Fetching other screens, and finding things in them.

export const find = (selector, within = document) => within.querySelector(selector);
export const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
export const parse = (markup) => new DOMParser().parseFromString(markup, "text/html");
export const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;

/** The screen that a link leads to. Where that fails, the link is followed, so that the user sees why. */
export async function peek(link) {
  const answer = await fetch(link.href, { redirect: "error" }).catch(() => null);
  if (answer?.ok) return parse(await answer.text());
  location.assign(link.href);
}

/** Handle plain clicks on the links that match, now and later, in place of the browser. */
export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const link = !hasModifier(event) && event.target.closest(selector);
    if (!link) return;
    event.preventDefault();
    handle(link);
  });
}
