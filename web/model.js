// Puts one profile, or an old and a new one, into one table of functions and one tree of stacks.
//
// What always holds: a stack comes after its callers, and stack 0 is the root. The new profile's stacks keep their own
// numbers plus 1, and the old one's follow from `firstOld` on, so a stack's number tells whose it is.

/**
 * @typedef {import("stipple/profile.js").Profile} Profile
 * @typedef {Profile["functions"][number]} Func
 */

export class Model {
  /** @param {Profile} profile @param {Profile} [old] */
  constructor(profile, old) {
    this.profile = profile;
    this.old = old;
    /** @type {Func[]} */
    this.functions = [];
    /** @type {Map<number, number>} */
    this.numbers = new Map();
    this.firstOld = 1 + profile.stacks.callers.length;
    const size = this.firstOld + (old?.stacks.callers.length ?? 0);
    this.callers = new Uint32Array(size);
    this.functionOf = new Uint32Array(size);
    /** For each row of the profile's own functions, its number here. */
    this.functionNumbers = this.#add(profile, 1);
    if (old) this.#add(old, this.firstOld);

    this.firstCallee = new Uint32Array(size);
    this.nextSibling = new Uint32Array(size);
    for (let stack = size - 1; stack > 0; stack--) {
      this.nextSibling[stack] = this.firstCallee[this.callers[stack]];
      this.firstCallee[this.callers[stack]] = stack;
    }
  }

  /** Functions are one if they have the same key. @param {Profile} profile @param {number} first */
  #add(profile, first) {
    const numbers = profile.functions.map((func) => {
      let number = this.numbers.get(func.key);
      if (number === undefined) this.numbers.set(func.key, (number = this.functions.push({ ...func }) - 1));
      this.functions[number].inlined &&= func.inlined;
      return number;
    });
    // The profile's empty stack becomes a frame, "[unknown]", so that its samples show.
    const { callers, frames } = profile.stacks;
    for (let stack = 0; stack < callers.length; stack++) {
      this.callers[first + stack] = callers[stack] === 0 ? 0 : first + callers[stack];
      this.functionOf[first + stack] = numbers[profile.frameFunctions[frames[stack]]];
    }
    return numbers;
  }
}
