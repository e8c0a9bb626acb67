const data = JSON.parse(document.getElementById("data").textContent);
const pages = data.pages.map(([address, status, title]) => ({ address, status, title }));
const findings = data.findings.map(([kind, url, detail, list]) => ({
  kind, url, detail, sources: data.sources[list],
}));

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const short = (url) => (url.startsWith(`${data.origin}/`) ? url.slice(data.origin.length) : url);
const whole = (address) => (address.startsWith("/") ? data.origin + address : address);
const hasFailed = (page) => !page.status || page.status >= 400;

/** Strings among the children become text nodes, which is what keeps pages' text harmless. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const link = (url, label) => element("a", { href: url }, label);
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

function findingRow({ kind, url, detail, sources }) {
  const { heading, severity } = data.kinds[kind];
  const address = kind === "invalid_link" ? url : link(url, short(url));
  const sourceRow = (position) => pageRow(pages[position], pages[position].address);
  const linkedFrom = sources.length
    && folded([`Linked from ${counted(sources.length, "page")}`], "sources", (list) => fill(list, sources, sourceRow, 20));
  const about = element(
    "div", {},
    element("div", { className: "address" }, address),
    element("div", {}, detail[0].toUpperCase() + detail.slice(1)),
    linkedFrom,
  );
  return element("li", { className: "finding" }, tag(severity, heading.replace(/s$/, "")), about);
}

function mentioning(words) {
  const has = (text) => text.toLowerCase().includes(words);
  const pageHas = pages.map((page) => has(whole(page.address)));
  const lists = new Set(data.sources.filter((sources) => sources.some((position) => pageHas[position])));
  return (finding) => lists.has(finding.sources) || has(finding.url) || has(finding.detail);
}

function showFindings(form) {
  const { kind, words, order } = Object.fromEntries(new FormData(form));
  const sought = words.trim().toLowerCase();
  const ofKind = findings.filter((finding) => !kind || finding.kind === kind);
  const shown = (sought ? ofKind.filter(mentioning(sought)) : ofKind).sort(ORDERS[order]);
  const count = shown.length ? `${counted(shown.length, "finding")}.` : "No finding matches.";
  document.getElementById("showing").textContent = `${count} ${data.kinds[kind]?.advice ?? ""}`;
  const list = document.getElementById("finding-list");
  list.replaceChildren();
  fill(list, shown, findingRow, 10);
}

const form = document.getElementById("filters");
if (form) {
  form.oninput = () => showFindings(form);
  form.onsubmit = (event) => event.preventDefault();
  showFindings(form);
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
  const summary = [name, muted(counted(below.length, "page")), failed && tag("error", `${failed.toLocaleString("en")} failed`)];
  return element("li", {}, folded(summary, "", (list) => fill(list, branches(below, offset), branchRow, 25)));
}

const entries = pages.map((page) => ({ url: whole(page.address), page }));
entries.sort(ORDERS.address);
const sites = fill(document.getElementById("tree-top"), branches(entries, 0), branchRow, 25);
if (sites.length === 1) sites[0].firstChild.open = true;
