// The tree behind a flame graph, top-down or bottom-up. A node's children are worked out when they are first wide
// enough to draw, so that the cost of a picture follows what is visible.

/** @typedef {import("stipple/selection.js").Selection} Selection */

export class CallNode {
  now = 0;
  before = 0;
  nowSquares = 0;
  beforeSquares = 0;
  samples = 0;
  /** The part of `now` that is waiting, in wall time. */
  waits = 0;
  /** In twos: the stack whose frame this node shows, and the stack that brings the weight. @type {number[]} */
  members = [];
  /** @type {CallNode[] | undefined} */
  children;

  /** @param {number} func -1 at the root. @param {CallNode} [parent] */
  constructor(func, parent) {
    this.func = func;
    this.parent = parent;
  }

  /** The nodes from below the root down to this one. */
  path() {
    /** @type {CallNode[]} */
    const nodes = [];
    for (let node = /** @type {CallNode} */ (this); node.parent; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }
}

export class CallTree {
  /** By function, and only while one node is being divided. @type {(CallNode | undefined)[]} */
  #slots;

  /** @param {Selection} selection @param {boolean} bottomUp @param {"now" | "before"} side Whose widths are drawn. */
  constructor(selection, bottomUp, side) {
    this.selection = selection;
    this.bottomUp = bottomUp;
    this.side = side;
    this.#slots = selection.model.functions.map(() => undefined);
    this.root = Object.assign(new CallNode(-1), selection.whole, { samples: selection.samples[side], members: [0, 0] });
    if (selection.mixed) this.root.waits = selection.total.waits[0];
  }

  /** The widest first. @param {CallNode} node */
  childrenOf(node) {
    if (node.children) return node.children;
    const { model, sampled, mixed } = this.selection;
    const columns = this.bottomUp ? this.selection.self : this.selection.total;
    const { counts, waits } = columns;
    /** @type {CallNode[]} */
    const children = [];
    /** @param {number} stack @param {number} weighed */
    const place = (stack, weighed) => {
      if (stack === 0 || counts[weighed] === 0) return;
      const func = model.functionOf[stack];
      let child = this.#slots[func];
      if (!child) children.push((child = this.#slots[func] = new CallNode(func, node)));
      child.members.push(stack, weighed);
      const isNew = weighed < model.firstOld;
      this.selection.credit(child, weighed, columns);
      if (mixed) child.waits += waits[weighed];
      if (isNew === (this.side === "now")) child.samples += counts[weighed];
    };
    const { members } = node;
    if (!this.bottomUp) {
      for (let i = 0; i < members.length; i += 2) {
        for (let callee = model.firstCallee[members[i]]; callee; callee = model.nextSibling[callee]) {
          place(callee, callee);
        }
      }
    } else if (node.parent) {
      for (let i = 0; i < members.length; i += 2) place(model.callers[members[i]], members[i + 1]);
    } else {
      for (const stack of sampled) place(stack, stack);
    }
    for (const child of children) this.#slots[child.func] = undefined;
    node.members = [];
    const { side } = this;
    return (node.children = children.filter((child) => child[side] > 0).sort((a, b) => b[side] - a[side]));
  }

  /** Follows `functions` from the root as far as the tree has them. @param {number[]} functions */
  find(functions) {
    /** @type {CallNode} */
    let node = this.root;
    for (const func of functions) {
      const child = this.childrenOf(node).find((child) => child.func === func);
      if (!child) break;
      node = child;
    }
    return node;
  }
}
