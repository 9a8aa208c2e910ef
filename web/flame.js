// The flame graph's pointer and keys.
import { CallTree } from "stipple/call_tree.js";
import { byId, make } from "stipple/dom.js";
import { layOut, MARGIN, paint, ROW } from "stipple/flame_picture.js";
import { countOf, percent } from "stipple/format.js";
import { describeBoth } from "stipple/measure.js";
import { numbersOf, state, update } from "stipple/state.js";

/**
 * @typedef {import("stipple/call_tree.js").CallNode} CallNode
 * @typedef {import("stipple/flame_picture.js").Box} Box
 * @typedef {import("stipple/selection.js").Selection} Selection
 */

const scroller = byId("flame");
const canvas = /** @type {HTMLCanvasElement} */ (scroller.querySelector("canvas"));
const tooltip = byId("tooltip");

/** @type {CallTree} */
let tree;
/** @type {CallNode} */
let zoomed;
/** @type {Box[][]} */
let rows = [];
/** The box that the keys act on. @type {Box} */
let cursor;
/** @type {Uint8Array | undefined} */
let marked;

function repaint() {
  const { clientWidth: width, clientHeight: height, scrollTop: top } = scroller;
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const zoomDepth = zoomed.path().length;
  paint(canvas, tree, rows, { width, height, top, zoomDepth, marked, cursor: cursor.depth > 0 ? cursor : undefined });
}

/** @param {CallNode} node */
function factsOf(node) {
  const func = tree.selection.model.functions[node.func];
  const place = func ? [func.module.name, func.inlined ? "inlined" : ""].filter(Boolean).join(", ") : "";
  const samples = countOf(node.samples, tree.selection.model.old && tree.side === "before" ? "old sample" : "sample");
  const makeUp = tree.selection.mixed ? `${percent(node.waits / node.now)} of it waiting` : samples;
  return { name: func?.name ?? "all", place, weight: `${describeBoth(tree.selection, node)}, ${makeUp}` };
}

/** @param {Box | undefined} box */
function moveTo(box) {
  if (!box) return;
  cursor = box;
  const { name, place, weight } = factsOf(box.node);
  byId("status").textContent = [weight, name, place].filter(Boolean).join(" · ");
}

function revealCursor() {
  const top = cursor.depth * ROW;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 4 * ROW - scroller.clientHeight));
}

/** @param {CallNode} node */
function zoomTo(node) {
  const zoom = node.path().map(({ func }) => func);
  update({ zoom: zoom.join("."), function: node.parent ? String(node.func) : "" });
}

/** @param {Selection} selection @param {Uint8Array | undefined} matches */
export function showFlame(selection, matches) {
  const bottomUp = state.view === "bottom-up";
  const side = selection.whole.before > 0 && state.widths === "old" ? "before" : "now";
  if (tree?.selection !== selection || tree.bottomUp !== bottomUp || tree.side !== side) {
    tree = new CallTree(selection, bottomUp, side);
  }
  const before = zoomed;
  zoomed = tree.find(numbersOf(state.zoom));
  marked = matches;
  rows = layOut(tree, zoomed, scroller.clientWidth);
  /** @type {HTMLElement} */ (canvas.parentElement).style.height = `${(rows.length + 1) * ROW + 2 * MARGIN}px`;
  const kept = before === zoomed ? rows[cursor.depth]?.find(({ node }) => node === cursor.node) : undefined;
  moveTo(kept ?? rows[zoomed.path().length][0]);
  if (before !== zoomed) revealCursor();
  tooltip.hidden = true;
  repaint();
}

/** The function that the cursor is on, as the state spells it. */
export function functionAtCursor() {
  return cursor?.node.parent ? String(cursor.node.func) : "";
}

/** Returns whether the key means something here. @param {string} key */
export function flameKey(key) {
  const row = rows[cursor.depth];
  if (key === "Enter") zoomTo(cursor.node);
  else if (key === "Backspace") zoomTo(zoomed.parent ?? zoomed);
  else if (key === "ArrowLeft") moveTo(row[row.indexOf(cursor) - 1]);
  else if (key === "ArrowRight") moveTo(row[row.indexOf(cursor) + 1]);
  else if (key === "ArrowUp") moveTo(rows[cursor.depth - 1]?.find(({ node }) => node === cursor.node.parent));
  else if (key === "ArrowDown") moveTo(rows[cursor.depth + 1]?.find(({ node }) => node.parent === cursor.node));
  else return false;
  revealCursor();
  repaint();
  return true;
}

/** @param {MouseEvent} event */
function boxAt({ offsetX, offsetY }) {
  const row = rows[Math.floor((offsetY + scroller.scrollTop - MARGIN) / ROW)];
  return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
}

canvas.addEventListener("click", (event) => {
  const box = boxAt(event);
  if (box) zoomTo(box.node);
});
canvas.addEventListener("mousemove", (event) => {
  const box = boxAt(event);
  tooltip.hidden = !box;
  canvas.style.cursor = box ? "pointer" : "";
  if (!box) return;
  const { name, place, weight } = factsOf(box.node);
  tooltip.replaceChildren(make("b", "", name), make("div", "faint", place), weight);
  // Measured at the left edge, where nothing makes it wrap.
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const below = event.clientY + 18;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - width - MARGIN))}px`;
  tooltip.style.top = `${below + height < innerHeight ? below : event.clientY - height - MARGIN}px`;
});
canvas.addEventListener("mouseleave", () => (tooltip.hidden = true));
scroller.addEventListener("scroll", () => {
  tooltip.hidden = true;
  if (!scroller.hidden) repaint();
});
