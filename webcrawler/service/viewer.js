// The only script in a viewed page. It keeps the current hit in view, and tells the interface around the frame
// of key presses, and of a hit that cannot be seen.
(() => {
  const STYLES_PATIENCE = 2500;
  const FADE_IN_PATIENCE = 700;
  const tell = (message) => parent.postMessage(message, "*");
  const current = () => document.querySelector("[data-webcrawler-hit]:target");
  const settled = new WeakSet();
  let userHasScrolled = false;
  let verdict;

  const stylesArePending = () =>
    [...document.querySelectorAll("link[href]:not([href='']), style")].some(
      (sheet) => !settled.has(sheet) && (sheet.localName === "link" || sheet.textContent.includes("@import")),
    );

  /** Not scrollIntoView, which would move the interface around the frame too. */
  function centre(mark) {
    for (let box = mark.parentElement; box; box = box.parentElement) {
      if (box.localName === "details") box.open = true;
      const isWindow = box === document.documentElement;
      if (box === document.scrollingElement && !isWindow) continue;
      const view = isWindow ? new DOMRect(0, 0, innerWidth, innerHeight) : box.getBoundingClientRect();
      const hit = mark.getClientRects()[0] ?? view;
      const isBeside = hit.left < view.left || hit.right > view.right;
      (isWindow ? window : box).scrollBy({
        top: hit.top - view.top - view.height * 0.4,
        left: isBeside ? hit.left - view.left - view.width * 0.2 : 0,
        behavior: "instant",
      });
    }
  }

  const isPainted = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const isOpaque = (element) =>
    isPainted(element) && (element.localName === "img" || !/, 0\)$/.test(getComputedStyle(element).backgroundColor));

  function canBeSeen(mark) {
    const box = mark.getClientRects()[0];
    if (!box || box.width < 2 || box.height < 2 || !isPainted(mark)) return false;
    const stack = document.elementsFromPoint(box.left + Math.min(box.width / 2, 8), box.top + box.height / 2);
    const depth = stack.findIndex((element) => mark.contains(element));
    return depth >= 0 && !stack.slice(0, depth).some(isOpaque);
  }

  function judge() {
    if (userHasScrolled || !innerHeight) return;
    const mark = current();
    if (mark) centre(mark);
    const isSeen = mark ? canBeSeen(mark) : !location.hash && isPainted(document.body) && document.body.innerText.trim();
    if (!isSeen && document.body.textContent.trim()) tell({ unseen: "hidden" });
  }

  /** Pictures and fonts move the text as they come, so this runs at each change until the user takes over. */
  function follow() {
    if (document.readyState === "loading" || stylesArePending() || userHasScrolled) return;
    const mark = current();
    if (mark) centre(mark);
    clearTimeout(verdict);
    verdict = setTimeout(judge, FADE_IN_PATIENCE);
  }

  for (const kind of ["load", "error"]) {
    // These do not bubble, so they are caught on their way down.
    document.addEventListener(kind, ({ target }) => (settled.add(target), follow()), true);
  }
  document.addEventListener("DOMContentLoaded", () => {
    const observer = new ResizeObserver(follow);
    for (const box of [document.documentElement, document.body]) observer.observe(box);
    follow();
  });
  for (const kind of ["load", "resize"]) addEventListener(kind, follow);
  for (const kind of ["wheel", "touchmove", "pointerdown", "keydown"]) {
    addEventListener(kind, () => (userHasScrolled = true), { capture: true, passive: true });
  }
  addEventListener("hashchange", () => ((userHasScrolled = false), follow()));
  addEventListener("keydown", (event) => {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (!hasModifier && !event.target.matches("input, textarea, select")) tell({ key: event.key });
  });
  setTimeout(() => stylesArePending() && tell({ unseen: "styles" }), STYLES_PATIENCE);
})();
