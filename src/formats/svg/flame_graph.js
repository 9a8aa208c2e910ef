// Redraws the flame graph from the data in its file, so that zooming reveals boxes too narrow for the first picture,
// and a search counts them too. Names only ever become text nodes.
"use strict";

/** @typedef {[name: string, place: string, colour: string, weight: number]} Label Its weight is that of its stacks. */
/** @typedef {[label: number, depth: number, start: number, weight: number, omitted: number]} Box */
/**
 * @typedef {object} Data
 * @property {string} unit
 * @property {number} headerHeight
 * @property {number} rowHeight
 * @property {Label[]} labels Also those of callees that were too narrow to keep, whose weight is a box's `omitted`.
 * @property {Box[]} boxes The root first, and each box before those that it calls.
 */
/** @typedef {{index: number, depth: number, x: number, width: number}} Placed A box on the page, in pixels. */

const MATCH_COLOUR = "#d68cff";
// On each side, as a share of the page's width.
const MARGIN = 0.01;
// In pixels.
const NARROWEST_BOX = 0.5;
const NARROWEST_OUTLINED_BOX = 3;
const NARROWEST_NAMED_BOX = 18;

/** @param {string} id */
function byId(id) {
  return /** @type {Element} */ (document.getElementById(id));
}

/**
 * @param {"svg" | "html"} language
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function element(language, tag, attributes, ...children) {
  const namespace = language === "svg" ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const made = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const total = data.boxes[0][3];
const unseenWeights = findUnseenWeights();
const hint = `${byId("status").textContent} Click a box to zoom.`;
const search = /** @type {HTMLInputElement} */ (
  element("html", "input", { id: "search", type: "search", placeholder: "Search (/)", "aria-label": "Search" })
);
const reset = /** @type {HTMLButtonElement} */ (element("html", "button", { id: "reset" }, "Reset zoom"));

/** The box that fills the width. */
let zoomed = 0;
/** @type {boolean[]} Whether each label matches the search; empty without one. */
let matches = [];
/** @type {Placed[]} */
let placed = [];

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  return `${((100 * part) / whole).toFixed(2)}%`;
}

/** @param {number} weight */
function amount(weight) {
  if (data.unit === "samples" && weight === 1) return "1 sample";
  if (data.unit !== "nanoseconds") return `${weight.toLocaleString("en")} ${data.unit}`;
  return `${(weight / 1e6).toLocaleString("en")} ms`;
}

/** @param {number} index */
function describe(index) {
  const [label, , , weight] = data.boxes[index];
  const [name, place] = data.labels[label];
  return { name: place ? `${name} (${place})` : name, size: `${amount(weight)}, ${percent(weight, total)}` };
}

/** For each label, the weight of the stacks that have it only in boxes that were not kept. */
function findUnseenWeights() {
  const unseen = data.labels.map(([, , , weight]) => weight);
  const countedUpTo = unseen.map(() => 0);
  for (const [label, , start, weight] of data.boxes) {
    if (start < countedUpTo[label]) continue;
    unseen[label] -= weight;
    countedUpTo[label] = start + weight;
  }
  return unseen;
}

/** The index behind the last box that `index` calls, directly or not. @param {number} index */
function endOf(index) {
  let end = index + 1;
  while (end < data.boxes.length && data.boxes[end][1] > data.boxes[index][1]) end++;
  return end;
}

/** The boxes above `index`, from the root down. @param {number} index */
function callersOf(index) {
  const callers = [];
  for (let wanted = data.boxes[index][1] - 1; wanted >= 0; wanted--) {
    while (data.boxes[index][1] !== wanted) index--;
    callers.push(index);
  }
  return callers.reverse();
}

/** The zoomed box's callers at full width, then itself and all below it that can be seen. @param {number} width */
function layOut(width) {
  const [, , start, weight] = data.boxes[zoomed];
  /** @type {Placed[]} */
  const boxes = callersOf(zoomed).map((index, depth) => ({ index, depth, x: 0, width }));
  const scale = width / weight;
  for (let index = zoomed, end = endOf(zoomed); index < end; index++) {
    const box = data.boxes[index];
    if (box[3] * scale < NARROWEST_BOX) continue;
    boxes.push({ index, depth: box[1], x: (box[2] - start) * scale, width: box[3] * scale });
  }
  return boxes;
}

/** @param {number} label */
function fillOf(label) {
  if (matches.length === 0) return data.labels[label][2];
  return matches[label] ? MATCH_COLOUR : data.labels[label][2].replace("hsl", "hsla").replace(")", ",0.35)");
}

/** @param {Placed} box */
function drawNamedBox({ index, depth, x, width }) {
  const [label] = data.boxes[index];
  const { name, size } = describe(index);
  const box = element(
    "svg",
    "svg",
    { x, y: depth * data.rowHeight, width, height: data.rowHeight },
    element("svg", "title", {}, `${name}: ${size}`),
    element("svg", "rect", { width: "100%", height: "100%", fill: fillOf(label) }),
    element("svg", "text", { x: 4, y: 13 }, data.labels[label][0]),
  );
  box.classList.toggle("caller", index < zoomed);
  box.classList.toggle("match", matches[label] ?? false);
  return box;
}

// Most boxes are slivers. An element for each would take seconds to draw, so all of one colour share a path.
function draw() {
  placed = layOut(document.documentElement.getBoundingClientRect().width * (1 - 2 * MARGIN));
  const elements = document.createDocumentFragment();
  /** @type {Map<string, string>} */
  const paths = new Map();
  let deepest = 0;
  for (const box of placed) {
    deepest = Math.max(deepest, box.depth);
    if (box.width >= NARROWEST_NAMED_BOX) {
      elements.append(drawNamedBox(box));
      continue;
    }
    const fill = fillOf(data.boxes[box.index][0]);
    const gap = box.width < NARROWEST_OUTLINED_BOX ? 0 : 0.5;
    const [left, right] = [box.x + gap, box.x + box.width - gap].map((x) => x.toFixed(1));
    const outline = `M${left} ${box.depth * data.rowHeight + 0.5}H${right}v${data.rowHeight - 1}H${left}z`;
    paths.set(fill, (paths.get(fill) ?? "") + outline);
  }
  for (const [fill, d] of paths) elements.append(element("svg", "path", { fill, d }));
  byId("boxes").replaceChildren(elements);
  document.documentElement.setAttribute("height", String(data.headerHeight + (deepest + 2) * data.rowHeight));
  reset.disabled = zoomed === 0;
  byId("matched").textContent = matches.length > 0 ? describeMatches() : "";
}

/**
 * The least and the most that the stacks through box `top` with a match can weigh, each counted once. The two differ
 * where the file does not say which of the stacks that it left out have the matches.
 * @param {number} top
 */
function matchedWeight(top) {
  const whole = data.boxes[top][3];
  if (callersOf(top).some((index) => matches[data.boxes[index][0]])) return [whole, whole];
  let seen = 0;
  let unsearched = 0;
  for (let index = top, end = endOf(top); index < end; ) {
    const [label, , , weight, omitted] = data.boxes[index];
    if (matches[label]) seen += weight;
    else unsearched += omitted;
    index = matches[label] ? endOf(index) : index + 1;
  }
  let least = seen;
  let unseen = 0;
  for (const [label, [, , , weight]] of data.labels.entries()) {
    if (!matches[label]) continue;
    // What does not fit outside the box is inside it.
    least = Math.max(least, weight - (total - whole));
    unseen += unseenWeights[label];
  }
  return [least, seen + Math.min(unsearched, unseen)];
}

/** @param {number} top */
function matchedShare(top) {
  const [least, most] = matchedWeight(top).map((weight) => percent(weight, data.boxes[top][3]));
  return least === most ? least : `${least} to ${most}`;
}

function describeMatches() {
  const ofAll = `Matched ${matchedShare(0)}`;
  if (zoomed !== 0) return `${ofAll} of all, ${matchedShare(zoomed)} of this view`;
  return ofAll.includes(" to ") ? `${ofAll}: some boxes are too narrow to search` : ofAll;
}

/** @param {string} query */
function patternOf(query) {
  // As patterns, names like "[unknown]", "operator||" and "operator()" would match far too much.
  if (/^\[[\w. ]+\]$|(^|[^\\])(\|\||\(\))/.test(query)) return undefined;
  try {
    return new RegExp(query, "i");
  } catch {
    return undefined;
  }
}

/** A query is a pattern only if no name has it, since C++ names are full of a pattern's signs. @param {string} query */
function find(query) {
  // Label 0 is the root, which is no function.
  const mark = (/** @type {(name: string) => boolean} */ fits) =>
    data.labels.map(([name], label) => label !== 0 && fits(name));
  const plain = query.toLowerCase();
  const pattern = patternOf(query);
  matches = query ? mark((name) => name.toLowerCase().includes(plain)) : [];
  if (query && pattern && !matches.includes(true)) matches = mark((name) => pattern.test(name));
  draw();
}

/** @param {number} index */
function zoom(index) {
  zoomed = index;
  draw();
}

/** @param {MouseEvent} event */
function boxAt(event) {
  // The header stays put, and covers the boxes that scroll under it.
  if (event.clientY < data.headerHeight) return undefined;
  const page = document.documentElement.getBoundingClientRect();
  const x = event.clientX - page.left - page.width * MARGIN;
  const depth = Math.floor((event.clientY - page.top - data.headerHeight) / data.rowHeight);
  return placed.find((box) => box.depth === depth && box.x <= x && x < box.x + box.width)?.index;
}

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const asksForSearch = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
  if (event.key === "Escape") {
    if (search.value) find((search.value = ""));
    else zoom(0);
  } else if (asksForSearch && event.target !== search) {
    event.preventDefault();
    search.select();
    search.focus();
  }
}

function start() {
  const controls = element("html", "div", { id: "controls" }, search, reset, element("html", "div", { id: "matched" }));
  byId("header").append(element("svg", "foreignObject", { x: "62%", y: 6, width: "37%", height: 54 }, controls));
  byId("status").textContent = hint;
  document.addEventListener("mousemove", (event) => {
    const index = boxAt(event);
    // The size comes first, where a long name cannot push it out of sight.
    const text = index === undefined ? undefined : describe(index);
    byId("status").textContent = text ? `${text.size}: ${text.name}` : hint;
  });
  document.addEventListener("click", (event) => {
    const index = boxAt(event);
    if (index !== undefined) zoom(index);
  });
  reset.addEventListener("click", () => zoom(0));
  search.addEventListener("input", () => find(search.value));
  addEventListener("keydown", pressKey);
  addEventListener("resize", draw);
  addEventListener("scroll", () => byId("header").setAttribute("transform", `translate(0 ${scrollY})`));
  draw();
}

if (total > 0) start();
