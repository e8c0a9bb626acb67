// Runs in each page before the page's own scripts, and lets the crawl look at it.
(() => {
  if (window.webcrawlerProbe) return;
  const SHORT_TIMER_MS = 1500;
  const TIMER_REPEATS = 3;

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
      clear(id);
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

  function look() {
    const roots = [document, ...openRoots()];
    for (const item of [...text(roots).match(/\p{L}+/gu) ?? [], ...hrefs(roots)]) shown.add(item);
    return { novelty: shown.size, timers: timers.size + (document.readyState === "loading") };
  }

  function snapshot({ url, mostCharacters }) {
    const shadowRoots = openRoots();
    const roots = [document, ...shadowRoots];
    const root = document.documentElement;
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
    base?.remove();
    if (html.length > mostCharacters) return null;
    return {
      html: html.toWellFormed(),
      text: text(roots),
      headings: findAll(roots, ":is(h1, h2, h3, h4, h5, h6)[id]").map((heading) => heading.id),
      id_links: [...new Set(hrefs(roots).filter((href) =>
        href.startsWith(`${url.split("#")[0]}#`) && /#[/!].*\?id=[^&]*$/.test(href)))],
    };
  }

  Object.defineProperty(window, "webcrawlerProbe", { value: Object.freeze({ look, snapshot }) });
})();
