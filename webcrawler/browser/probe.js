// Runs in each page before the page's own scripts, and lets the crawl look at it.
(() => {
  if (window.webcrawlerProbe) return;
  const SHORT_TIMER_MS = 1500;
  const TIMER_REPEATS = 3;
  const SCROLL_ROUNDS = 10; // an endless list grows once in each
  const SCROLL_STEPS = 20; // in one round
  const MOST_LOOKS = 6; // for one call of `watch`
  const RETIRED = "webcrawlerRetired";

  const { setTimeout: after, clearTimeout: cancel, requestAnimationFrame: beforePaint } = window;
  const nextFrame = () => new Promise((resolve) => {
    beforePaint(() => after(resolve));
    after(resolve, 2000); // a hidden window draws none
  });

  const clock = performance.now.bind(performance);
  let ownTimer; // which the page must not clear
  const pause = (ms) => new Promise((resolve) => { ownTimer = after(resolve, ms); });

  // The tab's last page may have stored something even as it was unloaded.
  try {
    if (sessionStorage.getItem(RETIRED)) forget();
  } catch {} // a sandboxed page has no storage

  // A crawl has one window, and no way out but the requests that it intercepts.
  window.open = () => null;
  window.print = () => {};
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "SharedWorker", "WebTransport"]) {
    delete window[name];
  }

  // Short timers that have yet to fire. One that is set over and over is a poll or an animation.
  const timers = new Set();
  const firings = new Map();
  for (const name of ["setTimeout", "setInterval"]) {
    const set = window[name];
    window[name] = (action, delay, ...rest) => {
      if (typeof action !== "function" || delay > SHORT_TIMER_MS) return set(action, delay, ...rest);
      const kind = `${delay} ${Function.prototype.toString.call(action).slice(0, 200)}`;
      const id = set(function (...values) {
        if (timers.delete(id)) firings.set(kind, (firings.get(kind) ?? 0) + 1);
        return action.apply(this, values);
      }, delay, ...rest);
      if ((firings.get(kind) ?? 0) < TIMER_REPEATS) timers.add(id);
      return id;
    };
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    const clear = window[name];
    window[name] = (id) => {
      timers.delete(id);
      if (id !== ownTimer) clear(id);
    };
  }

  const openRoots = (root = document) =>
    [...root.querySelectorAll("*")].flatMap(({ shadowRoot }) =>
      shadowRoot ? [shadowRoot, ...openRoots(shadowRoot)] : []);
  const findAll = (roots, selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const hrefs = (roots) => findAll(roots, "a[href], area[href]").map((link) => String(link.href));
  const text = (roots) =>
    roots.flatMap((root) => root.body ?? [...root.children])
      .map((element) => (element.matches("style, script") ? "" : element.innerText ?? "")).join("\n");

  // Words and links ever shown. Digits are left out, so that a clock brings nothing new.
  const shown = new Set();

  async function look(mayScroll) {
    if (mayScroll) await scrollOn();
    const roots = [document, ...openRoots()];
    for (const item of [...text(roots).match(/\p{L}+/gu) ?? [], ...hrefs(roots)]) shown.add(item);
    const waits = timers.size + (document.readyState === "loading");
    return { novelty: shown.size + rounds, timers: waits, at: clock() };
  }

  // Several looks for one call, since a call costs more than a look. They end once the page seems quiet,
  // and then come with a snapshot if `limits` are given.
  async function watch({ mayScroll, tickMs, calmLooks, limits }) {
    if (calmLooks && document.readyState === "loading") {
      const parsed = new Promise((resolve) => listen.call(document, "DOMContentLoaded", resolve));
      await Promise.race([parsed, pause(tickMs * calmLooks)]);
    }
    const looks = [await look(mayScroll)];
    let calm = 0;
    while (calm < calmLooks && looks.length < MOST_LOOKS) {
      await pause(tickMs);
      const [before, seen] = [looks.at(-1), await look(mayScroll)];
      calm = seen.timers || seen.novelty !== before.novelty ? 0 : calm + 1;
      looks.push(seen);
    }
    const found = limits && calm === calmLooks && !scrolled.size ? await snapshot(limits) : null;
    return { looks: looks.map(({ at, ...seen }) => ({ ...seen, age: (clock() - at) / 1000 })), found };
  }

  // A page learns of scrolling in two ways, and one that uses neither is not scrolled.
  const watched = new Map(); // what an IntersectionObserver waits for, and where it was when last in view
  const scrollers = new Map(); // what has a scroll listener, and how far down it has been
  const { observe } = IntersectionObserver.prototype;
  IntersectionObserver.prototype.observe = function (target) {
    observe.call(this, target);
    if (!target.matches("a, img, video")) watched.set(target, null); // those only prefetch, or load media
  };
  const { addEventListener: listen } = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    if (type === "scroll" || type === "scrollend") scrollers.set(this instanceof Element ? this : window, 0);
    return listen.call(this ?? window, type, ...rest);
  };

  const linksPassed = new Set(); // a virtual list shows them only for a while
  const scrolled = new Map(); // what has moved, and where it began
  let rounds = 0;

  function* scrollSteps() {
    const unseen = [...watched].filter(([target, at]) => at !== target.offsetTop && target.checkVisibility());
    if (unseen.some(([, at]) => at !== null)) yield; // its observer must first see that it has left the view
    for (const [target] of unseen) {
      watched.set(target, target.offsetTop);
      const outer = [];
      for (let each = target.parentElement; each; each = each.parentElement) outer.push([each, each.scrollTop]);
      target.scrollIntoView({ block: "nearest", behavior: "instant" });
      const moved = outer.filter(([each, top]) => each.scrollTop !== top);
      if (!moved.length) continue;
      // A screen further, so that what follows it is seen in the same step.
      target.scrollIntoView({ block: "start", behavior: "instant" });
      for (const [each, top] of moved) if (!scrolled.has(each)) scrolled.set(each, top);
      yield;
    }
    for (const each of [window, ...document.querySelectorAll("[onscroll]")]) {
      if (each.onscroll && !scrollers.has(each)) scrollers.set(each, 0);
    }
    if (document.onscroll && !scrollers.has(window)) scrollers.set(window, 0);
    for (let [listener, top] of [...scrollers]) {
      const box = listener === window ? document.scrollingElement : listener;
      const end = box ? box.scrollHeight - box.clientHeight : 0;
      const step = Math.max(box?.clientHeight, (end - top) / SCROLL_STEPS, 1);
      while (top < end) {
        if (!scrolled.has(box)) scrolled.set(box, box.scrollTop);
        scrollers.set(listener, top = Math.min(top + step, end));
        box.scrollTo({ top, behavior: "instant" });
        yield;
      }
    }
  }

  async function scrollOn() {
    let steps = 0;
    for (const _ of rounds < SCROLL_ROUNDS ? scrollSteps() : []) {
      await nextFrame();
      for (const href of hrefs([document])) linksPassed.add(href);
      if (++steps > SCROLL_STEPS) break;
    }
    rounds += steps > 0;
  }

  async function snapshot({ url, mostCharacters }) {
    if (scrolled.size) {
      for (const [box, top] of scrolled) box.scrollTo({ top, behavior: "instant" });
      await nextFrame();
      await nextFrame();
    }
    const shadowRoots = openRoots();
    const roots = [document, ...shadowRoots];
    const root = document.documentElement;
    const present = new Set(hrefs(roots));
    const gone = [...linksPassed].filter((href) => !present.has(href)).map((href) =>
      root.appendChild(Object.assign(document.createElement("a"), { href, hidden: true })));
    // After `pushState`, relative links mean something else than they would at the URL that was fetched.
    const hasMoved = location.href.split("#")[0] !== url.split("#")[0] && location.protocol.startsWith("http");
    const base = hasMoved && !document.querySelector("base[href]") ? document.createElement("base") : null;
    if (base) {
      base.href = location.href;
      document.head?.prepend(base);
    }
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const startTag = root.cloneNode().outerHTML.replace(/<\/[^<]+>$/, "");
    const html = `${doctype}${startTag}${root.getHTML({ shadowRoots })}</${root.localName}>`;
    for (const added of [base, ...gone]) added?.remove();
    if (html.length > mostCharacters) return null;
    return {
      html: html.toWellFormed(),
      text: text(roots),
      headings: findAll(roots, ":is(h1, h2, h3, h4, h5, h6)[id]").map((heading) => heading.id),
      id_links: [...new Set(hrefs(roots).filter((href) =>
        href.startsWith(`${url.split("#")[0]}#`) && /#[/!].*\?id=[^&]*$/.test(href)))],
    };
  }

  function forget() {
    localStorage.clear();
    sessionStorage.clear();
    window.name = "";
  }

  // Stops the page and wipes what it stored, so that the tab can show another. False where that cannot be done.
  async function retire() {
    const never = function () { return new Promise(() => {}); };
    document.open(); // drops every listener and frame
    document.close();
    for (let id = after(never); id > 0; id--) cancel(id);
    window.setTimeout = window.setInterval = window.requestAnimationFrame = window.Worker = never;
    window.fetch = XMLHttpRequest.prototype.send = never;
    forget();
    sessionStorage.setItem(RETIRED, "1");
    void document.cookie; // returns once the cookies that it has set are stored, ready to be cleared
    Object.defineProperty(document, "cookie", { get: () => "", set() {} });
    for (const store of [Storage.prototype, indexedDB, window.caches, navigator.storage, window.cookieStore]) {
      if (store) store.clear = store.open = store.getDirectory = store.set = never;
    }
    const [databases, files] = await Promise.all([indexedDB.databases(), navigator.storage?.estimate()]);
    return !databases.length && !files?.usage;
  }

  Object.defineProperty(window, "webcrawlerProbe", { value: Object.freeze({ watch, snapshot, retire }) });
})();
