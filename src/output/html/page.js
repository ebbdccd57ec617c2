
const PAGE = 50;
// Each gives the values under which a case is found.
const FILTERS = {
  grade: (item) => [item.grade],
  need: (item) => item.needs,
  kind: (item) => [item.kind],
  cause: (item) => [item.cause],
  status: (item) => [item.status],
  database: (item) => [item.database],
  difficulty: (item) => [item.difficulty],
  system: (item) => [item.system],
  official: (item) => {
    if (!data.isAudit || item.scores === null) return [];
    const refutation = item.refutations?.[data.rankedBy];
    return item.scores[data.rankedBy] ? ["passes", refutation ? `passes_but_${refutation}` : null] : ["fails"];
  },
};
let matching = [];

function showMore() {
  const shown = byId("cases").children.length;
  byId("cases").append(...matching.slice(shown, shown + PAGE).map((item, at) => entry(item, shown + at === 0)));
  byId("more").hidden = shown + PAGE >= matching.length;
}

// Each filter counts the cases that all the others let through.
function applyFilters() {
  const chosen = address();
  const text = (chosen.get("text") ?? "").toLowerCase();
  const found = data.cases.filter((item) =>
    !text || [item.id, item.question ?? "", ...item.queries].some((own) => own.toLowerCase().includes(text)));
  const passing = (skipped) => found.filter((item) =>
    Object.entries(FILTERS).every(([name, valuesOf]) => name === skipped || !chosen.get(name) || valuesOf(item).includes(chosen.get(name))));
  for (const control of byId("filters").elements) {
    if (control !== document.activeElement) control.value = chosen.get(control.name) ?? "";
    if (!control.options) continue;
    const values = passing(control.name).flatMap(FILTERS[control.name]);
    const counts = values.reduce((all, value) => all.set(value, (all.get(value) ?? 0) + 1), new Map());
    for (const option of [...control.options].slice(1)) option.text = `${option.title} (${counts.get(option.value) ?? 0})`;
  }
  const linked = data.cases.filter((item) => String(item.line) === chosen.get("case"));
  matching = linked.length ? linked : passing();
  byId("count").replaceChildren(`${matching.length} of ${data.cases.length} cases `, linked.length ? element("a", { href: "#" }, "Show all") : "");
  byId("cases").replaceChildren();
  showMore();
  if (linked.length) byId("list").scrollIntoView();
}

function drawFilters() {
  const form = byId("filters");
  for (const [name, valuesOf] of Object.entries(FILTERS)) {
    const values = [...new Set(data.cases.flatMap(valuesOf))].filter((value) => value !== null).sort();
    const isUsers = ["database", "difficulty", "system"].includes(name);
    const options = values.map((value) => element("option", { value, title: isUsers ? value : words(value).toLowerCase() }));
    if (options.length) form.append(element("label", {}, name, element("select", { name }, element("option", { value: "" }, "all"), options)));
  }
  form.append(element("label", {}, "text", element("input", { name: "text", type: "search" })));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => location.replace(`#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`));
}

byId("headline").textContent = data.headline;
byId("rule").textContent = data.rule;
drawScores();
byId("warnings").hidden = data.warnings.length === 0;
byId("warnings").firstChild.textContent = `Warnings, and entries that could not be checked (${data.warnings.length})`;
byId("warnings").append(element("ul", {}, data.warnings.map((warning) => element("li", {}, warning))));
drawFilters();
applyFilters();
addEventListener("hashchange", applyFilters);
byId("more").addEventListener("click", showMore);
