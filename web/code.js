// One function's source beside its instructions. Choosing a line in either marks it in both.
import { costsInListing, costsOfListings } from "stipple/code_costs.js";
import { assemblyTable, sourceTable } from "stipple/code_tables.js";
import { byId, field, make } from "stipple/dom.js";
import { percent } from "stipple/format.js";
import { readListing } from "stipple/listing.js";
import { describe } from "stipple/measure.js";
import { shortName } from "stipple/names.js";
import { state, update } from "stipple/state.js";

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {import("stipple/code_costs.js").Cost} Cost
 */

const panes = [byId("source"), byId("assembly")];
const chooser = field("listing");

/** @type {unknown[]} */
let madeFrom = [];
let shownListing = -1;
/** The lines with samples from top to bottom, and the hottest of them. @type {string[]} */
let sampledLines = [];
let hottestLine = "";
let markedLine = "";

/** Sorts the heaviest first. @param {Cost} a @param {Cost} b */
const byWanted = (a, b) =>
  b.wanted[0] - a.wanted[0] || b.wanted[1] - a.wanted[1] || b.self - a.self || b.total - a.total;

/** @param {Selection} selection @param {number} listing */
function functionOf({ model }, listing) {
  const { frameFunctions, listings } = model.profile;
  return model.functionNumbers[frameFunctions[listings.functions[listing].frame]];
}

/** @param {Selection} selection @param {Cost[]} costs */
function fillChooser(selection, costs) {
  const sampled = [...costs.keys()].filter((i) => costs[i].total > 0);
  sampled.sort((a, b) => costs[b].self - costs[a].self || costs[b].total - costs[a].total);
  /** @param {number} i */
  const label = (i) => {
    const { name } = selection.model.functions[functionOf(selection, i)];
    return `${percent(costs[i].self / selection.whole.now)} ${shortName(name)}`;
  };
  chooser.replaceChildren(...sampled.map((i) => new Option(label(i).slice(0, 200), String(i))));
  chooser.onchange = () =>
    update({ function: String(functionOf(selection, Number(chooser.value))), listing: chooser.value, line: "" });
}

/** An inlined function is shown in the function that holds most of its time. @param {Selection} selection */
function makePanes(selection) {
  const { functions, profile } = selection.model;
  const func = state.function && functions[Number(state.function)] ? Number(state.function) : -1;
  const costs = costsOfListings(selection, func);
  fillChooser(selection, costs);
  const candidates = [...costs.keys()].filter((i) => (func < 0 ? costs[i].total : costs[i].wanted[1]) > 0);
  candidates.sort((a, b) => byWanted(costs[a], costs[b]));
  shownListing = candidates.find((i) => String(i) === state.listing) ?? candidates[0] ?? -1;
  chooser.value = String(shownListing);
  [sampledLines, hottestLine] = [[], ""];
  for (const pane of panes) pane.replaceChildren();
  for (const pane of panes) pane.hidden = true;
  byId("code-facts").textContent = "";
  if (shownListing < 0) {
    const text = `The selection has no code of ${functions[func]?.name ?? "any function"}.`;
    byId("code-notes").replaceChildren(make("li", "", `${text} A page holds only the hottest functions.`));
    return;
  }

  const listing = readListing(profile.listings.functions[shownListing].body);
  const whole = costs[shownListing];
  const { lines, instructions } = costsInListing(selection, func, shownListing, listing);
  const holder = functionOf(selection, shownListing);
  const inlined = func >= 0 && func !== holder ? [`${shortName(functions[func].name)} is inlined here.`] : [];
  byId("code-notes").replaceChildren(...[...inlined, ...listing.notes].map((note) => make("li", "", note)));
  const [self, total] = [whole.self, whole.total].map((now) => describe(selection, { now, before: 0 }));
  byId("code-facts").textContent = `Self ${self} · Total ${total} · ${functions[holder].module.name}`;
  if (listing.files.length > 0) panes[0].append(sourceTable(listing, lines, whole));
  if (listing.instructions.length > 0) panes[1].append(assemblyTable(listing, instructions, whole));
  for (const pane of panes) pane.hidden = !pane.firstChild;
  sampledLines = rowsOf(panes[0]).flatMap(({ dataset: { line = "" } }) => (lines.has(line) ? [line] : []));
  hottestLine = [...lines].sort((a, b) => byWanted(a[1], b[1]))[0]?.[0] ?? "";
}

/** @param {HTMLElement} pane */
function rowsOf(pane) {
  return [...pane.querySelectorAll("tr")];
}

/** Brings the heaviest row of the line into sight, unless one is. @param {HTMLElement} pane @param {boolean} fresh */
function mark(pane, fresh) {
  const rows = rowsOf(pane);
  for (const row of rows) row.setAttribute("aria-current", String(row.dataset.line === markedLine));
  const marked = markedLine ? rows.filter(({ dataset }) => dataset.line === markedLine) : rows;
  const inSight = (/** @type {HTMLElement} */ { offsetTop, offsetHeight }) =>
    offsetTop >= pane.scrollTop + offsetHeight && offsetTop + offsetHeight <= pane.scrollTop + pane.clientHeight;
  marked.sort((a, b) => Number(b.dataset.weight ?? 0) - Number(a.dataset.weight ?? 0));
  if (marked.length === 0 || (!fresh && marked.some(inSight))) return;
  pane.scrollTop = marked[0].offsetTop - pane.clientHeight / 2;
}

/** A line that was chosen for one function does not hold for the next. */
const linePrefix = () => `${state.function}.${shownListing}.`;

/** @param {Selection} selection */
export function showCode(selection) {
  const inputs = [selection, state.function, state.listing];
  const fresh = inputs.some((input, i) => input !== madeFrom[i]);
  if (fresh) makePanes(selection);
  madeFrom = inputs;
  markedLine = state.line.startsWith(linePrefix()) ? state.line.slice(linePrefix().length) : hottestLine;
  for (const pane of panes) mark(pane, fresh);
  byId("status").textContent = "Shares are of this function. Samples often land just after the slow instruction.";
}

/** @param {string | undefined} line */
function choose(line) {
  if (line) update({ line: linePrefix() + line }, { step: false });
}

/** Returns whether the key means something here. @param {string} key */
export function codeKey(key) {
  if ((key !== "ArrowDown" && key !== "ArrowUp") || sampledLines.length === 0) return false;
  choose(sampledLines[sampledLines.indexOf(markedLine) + (key === "ArrowDown" ? 1 : -1)]);
  return true;
}

for (const pane of panes) {
  pane.onclick = ({ target }) => choose(/** @type {Element} */ (target).closest("tr")?.dataset.line);
}
