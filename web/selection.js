// The samples that the timeline selects, added up. Every view starts here.
import { hasWaits, startOf } from "stipple/waiting.js";

/**
 * @typedef {import("stipple/model.js").Model} Model
 * @typedef {import("stipple/profile.js").Event} Event
 * @typedef {{from: number, until: number, threads: Set<number>}} Filter In microseconds; no threads means all.
 * @typedef {{now: number, before: number}} Pair A weight in the profile, and in the old one if there is one.
 * @typedef {Pair & {nowSquares: number, beforeSquares: number}} Sum With the squares of its samples' weights, which
 *   only a comparison keeps.
 * @typedef {{func: number, self: Sum, total: Sum}} FunctionRow
 */

/** @returns {Sum} */
const nothing = () => ({ now: 0, before: 0, nowSquares: 0, beforeSquares: 0 });

export class Selection {
  /** @type {FunctionRow[] | undefined} */
  #functions;

  /** @param {Model} model @param {Event} event @param {Filter} filter */
  constructor(model, event, filter) {
    this.model = model;
    this.event = event;
    this.filter = filter;
    const size = model.callers.length;
    /** Whether there is both CPU time and waiting. Only then is the part that is waiting kept, in `waits`. */
    this.mixed = event.firstWait > 0 && hasWaits(event) && !model.old;
    /** By stack: the weight and the samples that end there, and below, the same with all that it calls. */
    this.self = {
      weights: new Float64Array(size),
      counts: new Float64Array(size),
      waits: new Float64Array(this.mixed ? size : 0),
      squares: new Float64Array(model.old ? size : 0),
    };
    this.#add(event, 1);
    const oldEvent = model.old?.events.find(({ name, unit }) => name === event.name && unit === event.unit);
    if (oldEvent) this.#add(oldEvent, model.firstOld);

    const { weights, counts, waits, squares } = this.self;
    this.total = { weights: weights.slice(), counts: counts.slice(), waits: waits.slice(), squares: squares.slice() };
    /** The stacks that have samples of their own. @type {number[]} */
    this.sampled = [];
    this.whole = nothing();
    this.samples = { now: 0, before: 0 };
    for (let stack = size - 1; stack > 0; stack--) {
      this.total.weights[model.callers[stack]] += this.total.weights[stack];
      this.total.counts[model.callers[stack]] += this.total.counts[stack];
      if (this.mixed) this.total.waits[model.callers[stack]] += this.total.waits[stack];
      if (model.old) this.total.squares[model.callers[stack]] += this.total.squares[stack];
      if (this.self.counts[stack] === 0) continue;
      this.sampled.push(stack);
      this.credit(this.whole, stack);
      this.samples[stack < model.firstOld ? "now" : "before"] += this.self.counts[stack];
    }
  }

  /** How much of a row is selected: 0 or 1, but a wait may be in part. @param {Event} event @param {number} row */
  partOf(event, row) {
    const { from, until, threads } = this.filter;
    if (threads.size > 0 && !threads.has(event.threads[row])) return 0;
    const start = startOf(event, row);
    const end = event.times[row];
    if (start === end) return Number(end >= from && end < until);
    return Math.max(0, Math.min(end, until) - Math.max(start, from)) / (end - start);
  }

  /** @param {Event} event @param {number} first */
  #add(event, first) {
    for (let row = 0; row < event.stacks.length; row++) {
      const part = this.partOf(event, row);
      if (part === 0) continue;
      const weight = Math.round(part * event.weights[row]);
      if (this.mixed && row >= event.firstWait) this.self.waits[first + event.stacks[row]] += weight;
      this.self.weights[first + event.stacks[row]] += weight;
      this.self.counts[first + event.stacks[row]] += event.counts[row];
      if (this.model.old) this.self.squares[first + event.stacks[row]] += weight ** 2 / (event.counts[row] || 1);
    }
  }

  /** Adds a stack's own weight to `sum`, or that in other `columns`. @param {Sum} sum @param {number} stack */
  credit(sum, stack, columns = this.self) {
    if (stack < this.model.firstOld) {
      sum.now += columns.weights[stack];
      if (this.model.old) sum.nowSquares += columns.squares[stack];
    } else {
      sum.before += columns.weights[stack];
      sum.beforeSquares += columns.squares[stack];
    }
  }

  /** Each function that is on a stack. Recursion counts once in a total. */
  functions() {
    if (this.#functions) return this.#functions;
    const { callers, functionOf, functions } = this.model;
    const rows = functions.map((_, func) => ({ func, self: nothing(), total: nothing() }));
    const lastSeen = new Uint32Array(functions.length);
    for (const leaf of this.sampled) {
      this.credit(rows[functionOf[leaf]].self, leaf);
      for (let stack = leaf; stack !== 0; stack = callers[stack]) {
        if (lastSeen[functionOf[stack]] === leaf) continue;
        lastSeen[functionOf[stack]] = leaf;
        this.credit(rows[functionOf[stack]].total, leaf);
      }
    }
    return (this.#functions = rows.filter(({ func }) => lastSeen[func] !== 0));
  }

  /**
   * The weight of the samples in which each function calls `func` directly, or is called by it.
   * @param {number} func @param {"callers" | "callees"} side
   */
  neighbours(func, side) {
    const { callers, functionOf, functions } = this.model;
    /** @type {Map<number, Sum>} */
    const found = new Map();
    const lastSeen = new Uint32Array(functions.length);
    const upward = side === "callers";
    for (const leaf of this.sampled) {
      for (let stack = leaf; callers[stack] !== 0; stack = callers[stack]) {
        if (functionOf[upward ? stack : callers[stack]] !== func) continue;
        const other = functionOf[upward ? callers[stack] : stack];
        if (lastSeen[other] === leaf) continue;
        lastSeen[other] = leaf;
        const pair = found.get(other) ?? nothing();
        found.set(other, pair);
        this.credit(pair, leaf);
      }
    }
    return [...found].map(([func, total]) => ({ func, total }));
  }

  /** The weight of the samples with any of the marked functions on their stack. @param {Uint8Array} marked */
  weightUnder(marked) {
    const { callers, functionOf } = this.model;
    const under = new Uint8Array(callers.length);
    for (let stack = 1; stack < under.length; stack++) under[stack] = under[callers[stack]] | marked[functionOf[stack]];
    const sum = nothing();
    for (const stack of this.sampled) if (under[stack]) this.credit(sum, stack);
    return sum;
  }
}
