
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const LONGEST_DIFF = 1500;
const SIDES = ["reference", "candidate"];
const SEGMENTS = {
  surviving: "survives", undecided: "undecided", empty_only: "only as empty against empty",
  tie_dependent: "tie-dependent", refuted: "refuted",
};
const byId = (id) => document.getElementById(id);

// Strings become text nodes, so nothing in the data is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  children.flat().filter((child) => child !== null).forEach((child) => node.append(child));
  return node;
}

function table({ title, side, header, rows, note }) {
  const line = (tag, cells, differs) =>
    element("tr", differs ? { className: "differs", title: "This row differs" } : {}, cells.map((cell) => element(tag, {}, cell)));
  const lines = rows.map(([differs, cells]) => line("td", cells, differs));
  return element("div", { className: `grid ${side ?? ""}` },
    element("table", {}, element("caption", {}, title), line("th", header, false), lines),
    note ? element("p", { className: "quiet" }, note) : null);
}

function drawChart() {
  const percent = ({ share }) => `${(100 * share).toFixed(1)}%`;
  for (const { system, score, scored, funnel } of data.funnels) {
    const segments = Object.entries(SEGMENTS).map(([name, words]) => {
      const count = funnel[name].count ?? funnel[name];
      return element("div", { className: name, title: `${count} ${words}`, style: `width: ${(100 * count) / (scored || 1)}%` });
    });
    byId("chart").append(
      element("span", {}, system === null ? score : `${system}: ${score}`),
      element("div", { className: "bar" }, segments),
      element("span", {}, `${percent(funnel.official)} → `, element("b", {}, percent(funnel.surviving))));
  }
  const keys = Object.entries({ ...SEGMENTS, failing: "fails the official score" });
  byId("chart").append(element("div", { className: "legend" },
    keys.map(([name, words]) => element("span", {}, element("i", { className: name }), words))));
}

// Marks the tokens that are not in a longest common subsequence of the two queries.
function marked(queries) {
  const tokens = queries.map((sql) => sql.match(/'(?:[^']|'')*'|[\p{L}\p{N}_]+|\s+|[^]/gu) ?? []);
  const words = tokens.map((all) => all.map((text, at) => ({ at, key: text[0] === "'" ? text : text.toLowerCase() })).filter(({ key }) => key.trim()));
  const [a, b] = words;
  if (Math.max(a.length, b.length) > LONGEST_DIFF) return queries;
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i].key === b[j].key ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const mark = (side, { at }) => (tokens[side][at] = element("mark", {}, tokens[side][at]));
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (i < a.length && j < b.length && a[i].key === b[j].key) [i, j] = [i + 1, j + 1];
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) mark(0, a[i++]);
    else mark(1, b[j++]);
  }
  return tokens;
}

function body(item) {
  const queries = marked(item.queries).map((parts, side) =>
    element("figure", { className: SIDES[side] }, element("figcaption", {}, `The ${SIDES[side]}`), element("pre", {}, parts)));
  const scores = Object.entries(item.scores ?? {}).map(([name, score]) =>
    `${name}: ${typeof score === "number" ? score.toFixed(2) : score ? "passes" : "fails"}`);
  return element("div", {},
    item.question === null ? null : element("p", {}, item.gist),
    element("div", { className: "row" }, queries),
    element("div", { className: "row" }, item.grids.map(table)),
    [...item.notes, scores.join(" · ")].map((note) => element("p", { className: "quiet" }, note)),
    item.fixture === null ? null : element("a", { href: `./${item.fixture}` }, item.fixture));
}

// A case's body is built when it is first opened, which keeps a long list light.
function entry(item, isOpen) {
  const place = [item.system, item.database, item.difficulty].filter((part) => part !== null).join(" · ");
  const node = element("details", { className: "case", open: isOpen }, element("summary", {},
    element("b", {}, item.id), element("span", { className: `status ${item.status}` }, item.status),
    element("span", {}, item.question ?? item.gist), element("span", { className: "quiet" }, place)));
  const fill = () => node.open && node.children.length === 1 && node.append(body(item));
  node.addEventListener("toggle", fill);
  fill();
  return node;
}

const FILTERS = {
  status: (item) => item.status,
  cause: (item) => item.cause,
  database: (item) => item.database,
  difficulty: (item) => item.difficulty,
  system: (item) => item.system,
  official: (item) => (item.scores === null ? null : item.scores[data.rankedBy] ? "passes" : "fails"),
};
let matching = [];

function showMore() {
  const shown = byId("cases").children.length;
  byId("cases").append(...matching.slice(shown, shown + PAGE).map((item, at) => entry(item, shown + at === 0)));
  byId("more").hidden = shown + PAGE >= matching.length;
}

// The filters live in the address, so a view can be linked to.
function applyFilters() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  for (const control of byId("filters").elements) {
    if (control !== document.activeElement) control.value = chosen.get(control.name) ?? "";
  }
  const text = (chosen.get("text") ?? "").toLowerCase();
  matching = data.cases.filter((item) =>
    Object.entries(FILTERS).every(([name, valueOf]) => !chosen.get(name) || valueOf(item) === chosen.get(name)) &&
    (!text || [item.id, item.question ?? "", ...item.queries].some((own) => own.toLowerCase().includes(text))));
  byId("count").textContent = `${matching.length} of ${data.cases.length} cases`;
  byId("cases").replaceChildren();
  showMore();
}

function drawFilters() {
  const form = byId("filters");
  for (const [name, valueOf] of Object.entries(FILTERS)) {
    const counts = new Map();
    data.cases.map(valueOf).filter((value) => value !== null).forEach((value) => counts.set(value, (counts.get(value) ?? 0) + 1));
    const options = [...counts].sort().map(([value, count]) => element("option", { value }, `${value} (${count})`));
    if (options.length) form.append(element("label", {}, name, element("select", { name }, element("option", { value: "" }, "all"), options)));
  }
  form.append(element("label", {}, "text", element("input", { name: "text", type: "search" })));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => location.replace(`#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`));
}

byId("headline").textContent = data.headline;
drawChart();
byId("scores").append(...data.tables.map(table));
byId("warnings").hidden = data.warnings.length === 0;
byId("warnings").firstChild.textContent = `Warnings, and entries that could not be checked (${data.warnings.length})`;
byId("warnings").append(element("ul", {}, data.warnings.map((warning) => element("li", {}, warning))));
drawFilters();
applyFilters();
addEventListener("hashchange", applyFilters);
byId("more").addEventListener("click", showMore);
