// The table of functions, and beside it the callers and callees of one.
import { byId, make } from "stipple/dom.js";
import { amount, countOf } from "stipple/format.js";
import { changeOf, describeBoth, describeChange, shareOf, withinNoise } from "stipple/measure.js";
import { shortName } from "stipple/names.js";
import { state, update } from "stipple/state.js";
import { makeChoosable, makeTable, meterColumn, PAGE, textColumn } from "stipple/table.js";

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {import("stipple/selection.js").Sum} Sum
 * @typedef {import("stipple/selection.js").FunctionRow} FunctionRow
 */

const list = byId("function-list");
// Beyond this, making the rows down to the chosen function would take too long.
const FARTHEST_ROW = 2000;

/** What the list was made from, so that choosing a row does not make it again. @type {unknown[]} */
let madeFrom = [];
/** @type {FunctionRow[]} */
let rows = [];
let chosenRow = -1;

/** @template Row @param {Selection} selection @param {string} title @param {(row: Row) => Sum} pairOf */
function weightColumns(selection, title, pairOf) {
  const share = meterColumn(title, (/** @type {Row} */ row) => shareOf(selection, pairOf(row)));
  /** @param {Row} row */
  const cell = (row) => {
    const pair = pairOf(row);
    if (!selection.model.old) return make("td", "number faint", pair.now ? amount(pair.now, selection.event.unit) : "");
    const change = changeOf(selection, pair);
    const look = withinNoise(selection, pair) ? "faint" : change > 0 ? "more" : "less";
    return make("td", `number ${look}`, change ? describeChange(selection, pair) : "");
  };
  return [share, { title: selection.model.old ? "Change" : "", kind: "number", cell }];
}

/** @param {Selection} selection */
function nameColumn({ model }) {
  /** @param {{func: number}} row */
  const cell = ({ func }) => {
    const { name, inlined } = model.functions[func];
    return Object.assign(make("td", inlined ? "name inlined" : "name", shortName(name)), { title: name });
  };
  return { title: "Function", kind: "name", cell };
}

/** @param {Selection} selection @param {Uint8Array | undefined} matches */
function makeList(selection, matches) {
  const { functions, old } = selection.model;
  // One for each column, so that ascending order is the one that people want first.
  /** @type {[string, (row: FunctionRow) => number | string][]} */
  const orders = [
    ["self", (row) => -row.self.now],
    [old ? "self-change" : "", (row) => -changeOf(selection, row.self)],
    ["total", (row) => -row.total.now],
    [old ? "total-change" : "", (row) => -changeOf(selection, row.total)],
    ["function", (row) => functions[row.func].name],
    ["module", (row) => functions[row.func].module.name],
  ];
  const reversed = state.sort.startsWith("-");
  const asked = orders.findIndex(([name]) => name && name === state.sort.replace(/^-/, ""));
  const sorted = asked >= 0 ? asked : old ? 1 : 0;
  rows = selection
    .functions()
    .filter(({ func }) => !matches || matches[func])
    .map((row) => ({ row, key: orders[sorted][1](row) }))
    .sort((a, b) => (a.key === b.key ? b.row.total.now - a.row.total.now : a.key < b.key !== reversed ? -1 : 1))
    .map(({ row }) => row);

  const columns = [
    ...weightColumns(selection, "Self", (/** @type {FunctionRow} */ row) => row.self),
    ...weightColumns(selection, "Total", (/** @type {FunctionRow} */ row) => row.total),
    nameColumn(selection),
    textColumn("Module", "module", (/** @type {FunctionRow} */ { func }) => functions[func].module.name),
  ];
  const wanted = rows.findIndex(({ func }) => String(func) === state.function);
  const table = makeTable(columns, rows, {
    first: PAGE + (wanted < FARTHEST_ROW ? wanted : 0),
    finish: (line, { func }) => {
      makeChoosable(line, () => update({ function: String(func) }));
      line.tabIndex = -1;
    },
  });
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(table);
  list.scrollTop = 0;
  table.querySelectorAll("th").forEach((heading, i) => {
    const [name] = orders[i];
    if (!name) return;
    const button = make("button", "", ...heading.childNodes);
    button.onclick = () => update({ sort: i === sorted && !reversed ? `-${name}` : name });
    heading.append(button);
    if (i !== sorted) return;
    heading.setAttribute("aria-sort", i < 4 !== reversed ? "descending" : "ascending");
    if (hadFocus) button.focus();
  });
}

/** @param {Selection} selection @param {number} func @param {"callers" | "callees"} side */
function neighbourTable(selection, func, side) {
  const found = selection.neighbours(func, side).sort((a, b) => b.total.now - a.total.now || a.func - b.func);
  if (found.length === 0) return make("p", "faint", "None was sampled.");
  const weights = weightColumns(selection, "Total", (/** @type {typeof found[0]} */ row) => row.total);
  const table = makeTable([...weights, nameColumn(selection)], found, {
    finish: (line, row) => makeChoosable(line, () => update({ function: String(row.func) })),
  });
  table.id = side;
  return table;
}

/** @param {Selection} selection @param {FunctionRow} row */
function detailsOf(selection, { func, self, total }) {
  const { name, module, source, inlined } = selection.model.functions[func];
  const toCode = make("button", "to-code", "Source and assembly");
  toCode.onclick = () => update({ view: "code", function: String(func) });
  toCode.hidden = selection.model.profile.listings.functions.length === 0;
  return [
    make("h2", "", name),
    make("p", "faint", [module.path, source, inlined ? "inlined" : ""].filter(Boolean).join(" · ")),
    make("p", "", `Self ${describeBoth(selection, self)}`),
    make("p", "", `Total ${describeBoth(selection, total)}`),
    toCode,
    make("h3", "", "Callers"),
    neighbourTable(selection, func, "callers"),
    make("h3", "", "Callees"),
    neighbourTable(selection, func, "callees"),
  ];
}

/** @param {Selection} selection @param {Uint8Array | undefined} matches */
export function showFunctions(selection, matches) {
  const inputs = [selection, matches, state.sort, state.compare];
  if (inputs.some((input, i) => input !== madeFrom[i])) makeList(selection, matches);
  madeFrom = inputs;
  const chosen = selection.functions().find(({ func }) => String(func) === state.function) ?? rows[0];
  chosenRow = rows.indexOf(chosen);
  const lines = list.querySelectorAll("tbody tr");
  lines.forEach((line, i) => line.setAttribute("aria-current", String(i === chosenRow)));
  lines[chosenRow]?.scrollIntoView({ block: "nearest" });
  byId("details").replaceChildren(...(chosen ? detailsOf(selection, chosen) : []));
  byId("status").textContent = countOf(rows.length, "function");
}

/** Returns whether the key means something here. @param {string} key */
export function functionsKey(key) {
  if (key !== "ArrowDown" && key !== "ArrowUp") return false;
  const next = chosenRow + (key === "ArrowDown" ? 1 : -1);
  if (next === list.querySelectorAll("tbody tr").length) {
    /** @type {HTMLElement} */ (list.querySelector(".show-more")).click();
  }
  if (rows[next]) update({ function: String(rows[next].func) }, { step: false });
  return true;
}
