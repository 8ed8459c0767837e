"use strict";
// Strings from the data only ever become text nodes. Long lists are built a page at a time.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const ORIGINS = {
  compiler: "Real compiler output",
  project: "AIR written for the project",
  unstated: "The corpus",
};
const STATUSES = ["match", "mismatch", "inconclusive"];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function tone(word) {
  if (/^(primary|match|pass)$/.test(word)) return "good";
  if (/^(refused|invalid|crashed|timed-out|mismatch|FAIL)/.test(word)) return "bad";
  return /^(inconclusive|skipped)$/.test(word) ? "faint" : "warn";
}

const toned = (word) => word && make("span", { className: tone(word) }, word);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const button = (text, onclick) => make("button", { type: "button", onclick }, text);
const caseLink = (id) => button(id, () => find({ exact: (item) => item.id === id, label: id }));

/** Fills `holder` with the first items, and returns a button that adds more. */
function paged(holder, items, build, size = PAGE) {
  let shown = 0;
  const more = make("button", { type: "button", className: "more" });
  more.onclick = () => {
    holder.append(...items.slice(shown, (shown += size)).map(build));
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown >= items.length;
  };
  more.onclick();
  return more;
}

function list(items, build, size) {
  const holder = make("div", {});
  return make("div", {}, holder, paged(holder, items, build, size));
}

/** A heading that starts with # is that of a column of figures. */
function table(headings, items, cells) {
  const kind = (index) => ({ className: headings[index][0] === "#" ? "figure" : "" });
  const head = headings.map((text, index) => make("th", kind(index), text.replace("#", "")));
  const body = make("tbody", {});
  const row = (item) => make("tr", {}, cells(item).map((cell, index) => make("td", kind(index), cell)));
  const grid = make("table", {}, make("thead", {}, make("tr", {}, head)), body);
  return make("div", { className: "scrolls" }, grid, paged(body, items, row));
}

/** Its content is built when it is first opened. */
function folded(summary, build, open = false) {
  const element = make("details", { open }, make("summary", {}, summary));
  const fill = () => element.children.length === 1 && element.append(make("div", {}, build()));
  if (open) fill();
  element.ontoggle = fill;
  return element;
}

function lines(text) {
  const signs = { "+": "good", "-": "bad", "~": "warn" };
  const line = (each) => make("span", { className: each[1] === " " && signs[each[0]] || "" }, `${each}\n`);
  return text && make("pre", {}, text.split("\n").map(line));
}

function section(id, title, ...content) {
  if (!content.flat().some(Boolean)) return;
  document.querySelector("nav").append(make("a", { href: `#${id}` }, title));
  document.querySelector("main").append(make("section", { id }, make("h2", {}, title), ...content));
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return [...groups];
}

function byOrigin(rows, build) {
  return grouped(rows, (row) => row.origin).flatMap(([origin, members]) => [
    make("h3", {}, ORIGINS[origin] ?? origin),
    build(members),
  ]);
}

function bar(counts) {
  const parts = Object.entries(counts).filter(([, count]) => count);
  const part = ([word, count]) => make("span", { className: tone(word), style: `flex:${count}` });
  return make("div", { className: "bar" }, parts.map(part));
}

function share(count, total) {
  return `${Math.floor((1000 * count) / total) / 10}%`;
}

function rates(rows) {
  const apart = (row, o) => (row.outcomes[o] ?? 0) - (o === "refused" ? row.need_constants : 0);
  const outcomes = data.outcomes.filter((outcome) => rows.some((row) => apart(row, outcome)));
  const needs = rows.some((row) => row.need_constants);
  const counts = [...outcomes, ...(needs ? ["need constants"] : [])].map((name) => `#${name}`);
  return table(["source", "stage", "#cases", "#translated", "#primary-valid", ...counts, " "], rows, (row) => [
    row.source,
    row.stage,
    row.total,
    share(row.translated, row.total),
    share(row.primary_valid, row.total),
    ...outcomes.map((outcome) => apart(row, outcome)),
    ...(needs ? [row.need_constants] : []),
    bar(row.outcomes),
  ]);
}

function publishers(rows) {
  const headings = ["publisher", "sources", "developed against", "#cases", "#translated", "#primary-valid"];
  return table([...headings, "#need constants"], rows, (row) => [
    row.publisher,
    row.sources.join(", "),
    row.developed_against.join(", "),
    row.total,
    share(row.translated, row.total),
    share(row.primary_valid, row.total),
    row.need_constants,
  ]);
}

function families(rows) {
  const headings = ["source", "family", ...STATUSES.map((status) => `#${status}`), "#blocks run", " "];
  return table(headings, rows, (row) => [
    row.source,
    row.family,
    ...STATUSES.map((status) => row.counts[status]),
    row.coverage === null ? "" : `${Math.round(100 * row.coverage)}%`,
    bar(row.counts),
  ]);
}

function causes(title, groups, belongs) {
  const show = (group) => () => find({ exact: (item) => belongs(item, group), label: group.cause });
  const cells = (group) => [
    group.count,
    toned(group.outcome),
    button(group.cause || "(no reason)", show(group)),
    caseLink(group.example),
  ];
  const headings = ["#count", "outcome", "cause", "smallest example"];
  return groups.length ? [make("h3", {}, title), table(headings, groups, cells)] : [];
}

function finding(item) {
  return make(
    "div",
    {},
    make("p", {}, item.case ? caseLink(item.case) : "The whole run"),
    lines([item.detail, item.command && `$ ${item.command}`].filter(Boolean).join("\n")),
  );
}

function difference(group, open) {
  const members = new Set(group.cases);
  const all = () => find({ exact: (item) => members.has(item.id), label: "one group of differences" });
  const title = `${group.classes.join(", ")}: ${counted(members.size, "case")}`;
  // A comparison of two revisions' baselines has measured no case, and so has no rows to link to.
  const hasRows = () => data.cases.some((item) => members.has(item.id));
  const build = () => [
    lines((group.rules ?? []).join("\n")),
    hasRows()
      ? make("p", {}, "In ", caseLink(group.example), " · ", button("list the group's cases", all))
      : folded(["In ", make("code", {}, group.example), " · the group's cases"], () => lines(group.cases.join("\n"))),
    lines(group.lines.join("\n")),
  ];
  return folded(title, build, open);
}

function pictures(execution) {
  const picture = ([name, png]) => {
    const image = make("img", { src: `data:image/png;base64,${png}`, alt: name });
    return make("figure", {}, image, make("figcaption", { className: "faint" }, name));
  };
  return make("div", { className: "pictures" }, Object.entries(execution.pictures ?? {}).map(picture));
}

function mismatch([item, execution]) {
  const title = make("p", {}, caseLink(item.id), ` (${execution.name}): ${execution.reason}`);
  return make("div", {}, title, lines(execution.detail), pictures(execution));
}

function particulars(item) {
  const executions = item.executions ?? [];
  const words = (...parts) => parts.filter(Boolean).join(": ");
  const text = [
    `${item.size ?? 0} bytes of AIR, family ${item.family ?? "none"}`,
    ...(item.findings ?? []).map((each) => `FAIL ${each}`),
    ...(item.attempts ?? []).map((each) => `passed over ${each}`),
    words(item.outcome, item.cause, item.detail),
    ...(item.baked ? [item.baked] : []),
    ...(item.forced ?? []).map((each) => `forced to ${each}`),
    ...executions.map((each) => {
      const ran = each.coverage && `${Math.round(100 * each.coverage)}% of blocks ran`;
      return words(`execution ${each.name}`, each.status, each.reason, each.detail, each.modules, ran);
    }),
  ];
  return [lines(text.filter(Boolean).join("\n")), ...executions.map(pictures)];
}

for (const item of data.cases) {
  const executions = item.executions ?? [];
  const has = (status) => executions.some((each) => each.status === status);
  item.source = item.id.split("/")[0];
  item.execution = ["mismatch", "match", "inconclusive"].find(has);
  item.gates = item.findings ? "FAIL" : "no finding";
  const said = executions.flatMap((each) => [each.status, each.reason]);
  const words = [item.id, item.family, item.stage, item.outcome, item.cause, item.detail, item.findings];
  item.text = [...words, ...said].join(" ").toLowerCase();
}

const search = make("input", { type: "search", placeholder: "Search ids, families and messages" });
search.ariaLabel = "Search";
const filters = ["source", "stage", "outcome", "execution", "gates"].map((name) => {
  const values = [...new Set(data.cases.map((item) => item[name]))].filter(Boolean).sort();
  const options = values.map((value) => make("option", { value }, value));
  const any = make("option", { value: "" }, `${name}: any`);
  return make("select", { name, ariaLabel: name, hidden: values.length < 2 }, any, options);
});
const form = make("form", { oninput: () => showCases(), onsubmit: () => false }, search, filters);
const results = make("div", {});

function showCases({ exact = () => true, label = "" } = {}) {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = filters.filter((filter) => filter.value).map((filter) => [filter.name, filter.value]);
  const fits = (item) =>
    chosen.every(([name, value]) => item[name] === value) && words.every((w) => item.text.includes(w));
  const found = data.cases.filter((item) => exact(item) && fits(item));
  const count = `${found.length.toLocaleString("en")} of ${counted(data.cases.length, "case")}`;
  const scope = label ? [`: ${label} · `, button("show all", () => showCases())] : [];
  const cells = (item) => [
    folded(make("code", {}, item.id), () => particulars(item), found.length === 1),
    item.stage,
    toned(item.outcome),
    toned(item.execution),
    item.findings && toned("FAIL"),
  ];
  results.replaceChildren(
    make("p", { id: "count", className: "faint", role: "status" }, count, scope),
    table(["case", "stage", "outcome", "execution", "gates"], found, cells),
  );
}

function find(query) {
  form.reset();
  showCases(query);
  document.getElementById("cases")?.scrollIntoView();
}

const tools = Object.entries(data.tools).map(([tool, name]) => `${tool} ${name}`);
const mismatches = data.cases.flatMap((item) =>
  (item.executions ?? []).filter((each) => each.status === "mismatch").map((each) => [item, each]),
);
mismatches.sort((a, b) => !a[1].pictures - !b[1].pictures);
const kinds = grouped(data.findings, (item) => `${item.gate}: ${item.kind}`);

document.querySelector("header").className = data.status;
section(
  "run",
  "Run",
  make("p", { className: "faint" }, [data.corpus, ...tools].filter(Boolean).join(" · ")),
  data.error && make("pre", { className: "bad" }, data.error),
  data.notes.slice(0, PAGE).map((note) => make("p", { className: "warn" }, `Note: ${note}`)),
  data.gates.length > 0 && table(["gate", "verdict"], data.gates, ([gate, said]) => [gate, toned(said)]),
);
section(
  "findings",
  "Findings",
  kinds.map(([kind, items]) =>
    folded(`${kind} (${items.length})`, () => list(items, finding, 10), data.findings.length <= 5),
  ),
);
section(
  "diffs",
  "Differences",
  data.diffs.length > 0 && list(data.diffs, (group) => difference(group, data.diffs.indexOf(group) < 3)),
);
section("mismatches", "Mismatches", mismatches.length > 0 && list(mismatches, mismatch, 5));
section(
  "rates",
  "Translation",
  byOrigin(data.rates, rates),
  byOrigin(data.publishers, publishers),
  causes("Left the primary tier", data.retries, (item, g) => item.outcome === g.outcome && (item.left ?? "") === g.cause),
  causes("Need function constants", data.needing, (item, g) => item.needs === g.outcome && item.cause === g.cause),
);
section(
  "failures",
  "Failure groups",
  causes("No module", data.failures, (item, g) => !item.needs && item.outcome === g.outcome && item.cause === g.cause),
  causes("No match", data.unmatched, (item, g) =>
    item.executions?.some((each) => each.status === g.outcome && (each.reason ?? "") === g.cause),
  ),
);
section("execution", "Execution", byOrigin(data.families, families));
section("cases", "Cases", data.cases.length ? [form, results] : []);
showCases();
