const data = JSON.parse(document.getElementById("data").textContent);
const pages = data.pages.map(([address, status, title]) => ({ address, status, title }));
const named = [...pages, ...data.unfetched.map((address) => ({ address, status: 200 }))];
const findingOf = ([kind, url, detail, list, isSiteWide, isNew, locations]) => ({
  kind, url, detail, sources: data.sources[list], isSiteWide, isNew, locations,
});
const findings = data.findings.map(findingOf);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const short = (url) => (url.startsWith(`${data.origin}/`) ? url.slice(data.origin.length) : url);
const whole = (address) => (address.startsWith("/") ? data.origin + address : address);

/** Percent-escapes as the letters that they stand for. Invisible characters stay escaped. */
function readable(text) {
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURI(escapes).replace(/\p{C}/gu, encodeURIComponent);
    } catch {
      return escapes;
    }
  });
}
const hasFailed = (page) => !page.status || page.status >= 400;

/** Strings among the children become text nodes, which is what keeps pages' text harmless. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const link = (url, label) => element("a", { href: url }, readable(label));
const muted = (text) => text && element("span", { className: "muted" }, text);
const tag = (tone, text) => element("span", { className: `tag ${tone}` }, text);

/** Fill `list` a batch at a time, so that ten thousand items cost no more than a few. */
function fill(list, items, render, batch, start = 0) {
  const end = start + batch;
  const rows = items.slice(start, end).map(render);
  list.append(...rows);
  if (end < items.length) {
    const left = (items.length - end).toLocaleString("en");
    const button = element("button", { type: "button", className: "more" }, `Show more (${left} left)`);
    const holder = element("li", {}, button);
    button.onclick = () => {
      holder.remove();
      fill(list, items, render, Math.min(2 * batch, 1000), end)[0].querySelector("a, summary")?.focus();
    };
    list.append(holder);
  }
  return rows;
}

/** A list that is filled when it is first opened. */
function folded(summary, listClass, fillList) {
  const list = element("ul", { className: listClass });
  const details = element("details", {}, element("summary", {}, ...summary), list);
  details.addEventListener("toggle", () => fillList(list), { once: true });
  return details;
}

function pageRow(page, label) {
  const isFailed = hasFailed(page);
  const status = (isFailed || page.status >= 300) && tag(isFailed ? "error" : "notice", `${page.status ?? "No answer"}`);
  return element("li", { className: "leaf" }, link(whole(page.address), label), status, " ", muted(page.title));
}

// Findings

const ORDERS = {
  worst: () => 0,
  linked: (a, b) => b.sources.length - a.sources.length,
  address: (a, b) => (a.url > b.url) - (a.url < b.url),
};

function findingRow({ kind, url, detail, sources, isSiteWide, isNew, locations }, advice) {
  const { heading, severity } = data.kinds[kind];
  const address = kind === "invalid_link" ? url : link(url, isSiteWide ? "The whole site" : short(url));
  const sourceRow = (position) => pageRow(named[position], named[position].address);
  const linkedFrom = sources.length && folded(
    [`${isSiteWide ? "On" : "Linked from"} ${counted(sources.length, "page")}`],
    "sources",
    (list) => fill(list, sources, sourceRow, 20),
  );
  const words = readable(detail.replaceAll(`${data.origin}/`, "/"));
  const about = element(
    "div", {},
    element("div", { className: "address" }, address, isNew && tag("", "New")),
    element("div", {}, words.startsWith("http") ? words : words[0].toUpperCase() + words.slice(1)),
    muted(locations.join(", ")),
    linkedFrom,
    advice && element("div", { className: "muted" }, advice),
  );
  return element("li", { className: "finding" }, tag(severity, heading), about);
}

const adviceOn = (kind) => `${data.kinds[kind].why} ${data.kinds[kind].fix}`.replaceAll("`", "");
const plainRow = (finding) => findingRow(finding);

/** `sought` is in lower case, and may be spelled with escapes or without. */
function mentioning(sought) {
  const words = readable(sought).normalize();
  const has = (text) => readable(text).toLowerCase().normalize().includes(words) || text.toLowerCase().includes(sought);
  const pageHas = named.map((page) => has(whole(page.address)));
  const lists = new Set(data.sources.filter((sources) => sources.some((position) => pageHas[position])));
  return (finding) => lists.has(finding.sources) || [finding.url, finding.detail, ...finding.locations].some(has);
}

function showFindings(form) {
  const { kind, words, order } = Object.fromEntries(new FormData(form));
  const sought = words.trim().toLowerCase();
  const ofKind = findings.filter((finding) => !kind || finding.kind === kind);
  const shown = (sought ? ofKind.filter(mentioning(sought)) : ofKind).sort(ORDERS[order]);
  const count = shown.length ? `${counted(shown.length, "finding")}.` : "No finding matches.";
  document.getElementById("showing").textContent = kind ? `${count} ${adviceOn(kind)}` : count;
  const list = document.getElementById("finding-list");
  list.replaceChildren();
  fill(list, shown, plainRow, 10);
}

const form = document.getElementById("filters");
if (form) {
  form.oninput = () => showFindings(form);
  form.onsubmit = (event) => event.preventDefault();
  showFindings(form);
}

const advised = new Set();
for (const finding of data.first.map((position) => findings[position])) {
  document.getElementById("first-list").append(findingRow(finding, !advised.has(finding.kind) && adviceOn(finding.kind)));
  advised.add(finding.kind);
}
for (const [name, changed] of [["new", findings.filter((finding) => finding.isNew)], ["fixed", data.fixed.map(findingOf)]]) {
  const list = document.getElementById(`${name}-list`);
  if (list) fill(list, changed, (finding) => findingRow({ ...finding, isNew: false }), 5);
}

// The site tree

/** The folders, and then the pages, directly below the first `offset` characters of these pages' URLs. */
function branches(entries, offset) {
  const firstStep = offset ? /^[^/?#]*\// : /^\w+:\/\/[^/]*\//;
  const groups = new Map();
  for (const entry of entries) {
    const rest = entry.url.slice(offset);
    const name = rest.match(firstStep)?.[0] ?? rest;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(entry);
  }
  const all = [...groups].map(([name, below]) =>
    offset && below.length === 1
      ? { name: below[0].url.slice(offset) || "/", page: below[0].page }
      : { name, below, offset: offset + name.length });
  return [...all.filter((branch) => branch.below), ...all.filter((branch) => branch.page)];
}

function branchRow({ name, page, below, offset }) {
  if (page) return pageRow(page, name);
  const failed = below.filter((entry) => hasFailed(entry.page)).length;
  const summary = [readable(name), muted(counted(below.length, "page")), failed && tag("error", `${failed.toLocaleString("en")} failed`)];
  return element("li", {}, folded(summary, "", (list) => fill(list, branches(below, offset), branchRow, 25)));
}

const entries = pages.map((page) => ({ url: whole(page.address), page }));
entries.sort(ORDERS.address);
const sites = fill(document.getElementById("tree-top"), branches(entries, 0), branchRow, 25);
if (sites.length === 1) sites[0].firstChild.open = true;
