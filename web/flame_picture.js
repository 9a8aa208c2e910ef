// Lays a call tree out in boxes, and paints those that are in sight.
import { colourOf, colourOfChange, highlight, neutral } from "stipple/colours.js";
import { freshContext, themeValue } from "stipple/dom.js";
import { compared, withinNoise } from "stipple/measure.js";
import { shortName } from "stipple/names.js";

/**
 * @typedef {import("stipple/call_tree.js").CallNode} CallNode
 * @typedef {import("stipple/call_tree.js").CallTree} CallTree
 * @typedef {{node: CallNode, depth: number, x: number, width: number, rest?: number[]}} Box `rest` is the left and
 * right edge of the children that are too narrow for boxes of their own.
 */

export const ROW = 20;
export const MARGIN = 8;
const NARROWEST = 1;

/**
 * Rows of boxes, each from left to right. `zoomed` and the nodes above it take the whole width.
 * @param {CallTree} tree @param {CallNode} zoomed @param {number} canvasWidth
 */
export function layOut(tree, zoomed, canvasWidth) {
  const whole = canvasWidth - 2 * MARGIN;
  /** @type {Box[][]} */
  const rows = [tree.root, ...zoomed.path()].map((node, depth) => [{ node, depth, x: MARGIN, width: whole }]);
  const scale = whole / zoomed[tree.side];
  for (let depth = rows.length; ; depth++) {
    /** @type {Box[]} */
    const row = [];
    for (const above of rows[depth - 1]) {
      let { x } = above;
      for (const node of tree.childrenOf(above.node)) {
        const width = node[tree.side] * scale;
        if (width >= NARROWEST) row.push({ node, depth, x, width });
        else (above.rest ??= [x])[1] = x + width;
        x += width;
      }
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

/**
 * @param {HTMLCanvasElement} canvas @param {CallTree} tree @param {Box[][]} rows
 * @param {{width: number, height: number, top: number, zoomDepth: number, marked?: Uint8Array, cursor?: Box}} view
 */
export function paint(canvas, tree, rows, { width, height, top, zoomDepth, marked, cursor }) {
  const { selection } = tree;
  const { functions, old } = selection.model;
  const context = freshContext(canvas, width, height);
  const ink = themeValue("text");
  const waiting = themeValue("waiting");
  context.font = `11.5px ${themeValue("mono")}`;
  context.textBaseline = "middle";
  const letter = context.measureText("m").width;
  /** @type {Map<number, string>} */
  const colours = new Map([[-1, neutral()]]);
  /** @param {CallNode} node */
  const colour = (node) => {
    if (marked?.[node.func]) return highlight();
    if (old) return withinNoise(selection, node) ? neutral() : colourOfChange(compared(selection, node));
    const known = colours.get(node.func) ?? colourOf(functions[node.func]);
    colours.set(node.func, known);
    return known;
  };

  const first = Math.max(0, Math.floor((top - MARGIN) / ROW) - 1);
  for (const box of rows.slice(first, first + Math.ceil(height / ROW) + 2).flat()) {
    const y = MARGIN + box.depth * ROW - top;
    const left = Math.round(box.x);
    const span = Math.round(box.x + box.width) - left;
    const faded = box.depth < zoomDepth || (marked && !marked[box.node.func]);
    context.globalAlpha = faded ? 0.5 : 1;
    context.fillStyle = colour(box.node);
    context.fillRect(left, y, span > 2 ? span - 1 : span, ROW - 1);
    if (box.node.waits > 0) {
      context.fillStyle = waiting;
      context.fillRect(left, y, (Math.max(1, span - 1) * box.node.waits) / box.node.now, 2);
    }
    if (box.rest) {
      // A gap there would read as time spent in the function itself.
      context.fillStyle = neutral();
      context.fillRect(box.rest[0], y + ROW, box.rest[1] - box.rest[0], ROW - 1);
    }
    const room = Math.floor((span - 8) / letter);
    if (room < 3) continue;
    const name = shortName(functions[box.node.func]?.name ?? "all");
    context.globalAlpha = faded ? 0.75 : 1;
    context.fillStyle = ink;
    context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 4, y + ROW / 2, span - 6);
  }
  if (!cursor) return;
  context.globalAlpha = 1;
  context.strokeStyle = ink;
  context.lineWidth = 2;
  context.strokeRect(Math.round(cursor.x), MARGIN + cursor.depth * ROW - top, Math.round(cursor.width) - 1, ROW - 1);
}
