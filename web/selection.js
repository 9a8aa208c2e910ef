// The samples that the timeline selects, added up. Every view starts here.

/**
 * @typedef {import("stipple/model.js").Model} Model
 * @typedef {import("stipple/profile.js").Event} Event
 * @typedef {{from: number, until: number, threads: Set<number>}} Filter In microseconds; no threads means all.
 * @typedef {{now: number, before: number}} Pair A weight in the profile, and in the old one if there is one.
 * @typedef {{func: number, self: Pair, total: Pair}} FunctionRow
 */

/** @returns {Pair} */
const nothing = () => ({ now: 0, before: 0 });

export class Selection {
  /** @type {FunctionRow[] | undefined} */
  #functions;

  /** @param {Model} model @param {Event} event @param {Filter} filter */
  constructor(model, event, filter) {
    this.model = model;
    this.event = event;
    this.filter = filter;
    const size = model.callers.length;
    /** By stack: the weight and the samples that end there, and below, the same with all that it calls. */
    this.self = { weights: new Float64Array(size), counts: new Float64Array(size) };
    this.whole = { now: this.#add(event, 1), before: 0 };
    const oldEvent = model.old?.events.find(({ name, unit }) => name === event.name && unit === event.unit);
    if (oldEvent) this.whole.before = this.#add(oldEvent, model.firstOld);

    this.total = { weights: this.self.weights.slice(), counts: this.self.counts.slice() };
    /** The stacks that have samples of their own. @type {number[]} */
    this.sampled = [];
    this.samples = nothing();
    for (let stack = size - 1; stack > 0; stack--) {
      this.total.weights[model.callers[stack]] += this.total.weights[stack];
      this.total.counts[model.callers[stack]] += this.total.counts[stack];
      if (this.self.counts[stack] === 0) continue;
      this.sampled.push(stack);
      this.#credit(this.samples, stack, this.self.counts[stack]);
    }
  }

  /** @param {Event} event @param {number} row */
  includes(event, row) {
    const { from, until, threads } = this.filter;
    return event.times[row] >= from && event.times[row] < until && (!threads.size || threads.has(event.threads[row]));
  }

  /** @param {Event} event @param {number} first */
  #add(event, first) {
    let sum = 0;
    for (let row = 0; row < event.stacks.length; row++) {
      if (!this.includes(event, row)) continue;
      this.self.weights[first + event.stacks[row]] += event.weights[row];
      this.self.counts[first + event.stacks[row]] += event.counts[row];
      sum += event.weights[row];
    }
    return sum;
  }

  /** @param {Pair} pair @param {number} stack @param {number} [amount] */
  #credit(pair, stack, amount = this.self.weights[stack]) {
    if (stack < this.model.firstOld) pair.now += amount;
    else pair.before += amount;
  }

  /** Each function that is on a stack. Recursion counts once in a total. */
  functions() {
    if (this.#functions) return this.#functions;
    const { callers, functionOf, functions } = this.model;
    const rows = functions.map((_, func) => ({ func, self: nothing(), total: nothing() }));
    const lastSeen = new Uint32Array(functions.length);
    for (const leaf of this.sampled) {
      this.#credit(rows[functionOf[leaf]].self, leaf);
      for (let stack = leaf; stack !== 0; stack = callers[stack]) {
        if (lastSeen[functionOf[stack]] === leaf) continue;
        lastSeen[functionOf[stack]] = leaf;
        this.#credit(rows[functionOf[stack]].total, leaf);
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
    /** @type {Map<number, Pair>} */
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
        this.#credit(pair, leaf);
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
    for (const stack of this.sampled) if (under[stack]) this.#credit(sum, stack);
    return sum;
  }
}
