// Lays the selected samples over listings, by the same rules as `stipple annotate`: inlined code counts towards the
// function that holds it, and recursion counts once in a total.

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {import("stipple/listing.js").Listing} Listing
 * @typedef {object} Hit One appearance of a function with a listing in a stack.
 * @property {number} leaf The stack that was sampled.
 * @property {number} frame
 * @property {number} innermost The last frame that was inlined into it, or else itself.
 * @property {boolean} self
 * @property {boolean} wanted Whether the function that was asked for is it, or is inlined here.
 */

export class Cost {
  self = 0;
  total = 0;
  /** The self and the total of the function that was asked for. */
  wanted = [0, 0];
  /** The samples with a latency, and its sum. */
  timed = 0;
  cycles = 0;
  #lastLeaf = 0;

  /** @param {Hit} hit @param {number} weight @param {number[]} [latency] */
  add({ leaf, self, wanted }, weight, latency) {
    if (self) {
      this.self += weight;
      this.timed += latency?.[0] ?? 0;
      this.cycles += latency?.[1] ?? 0;
      if (wanted) this.wanted[0] += weight;
    }
    if (wanted) this.wanted[1] += weight;
    if (this.#lastLeaf !== leaf) this.total += weight;
    this.#lastLeaf = leaf;
  }
}

/** @param {Selection} selection @param {number} func @param {(listing: number, hit: Hit) => void} visit */
function forEachHit({ model, sampled }, func, visit) {
  const { stacks, functions, frameFunctions, listings } = model.profile;
  for (const leaf of sampled) {
    if (leaf >= model.firstOld) continue;
    let [innermost, self, wanted] = [0, true, false];
    for (let stack = leaf; stack !== 0; stack = model.callers[stack]) {
      const frame = stacks.frames[stack - 1];
      innermost ||= frame;
      wanted ||= model.functionOf[stack] === func;
      if (functions[frameFunctions[frame]].inlined && model.callers[stack] !== 0) continue;
      if (listings.listingOf[frame] >= 0) visit(listings.listingOf[frame], { leaf, frame, innermost, self, wanted });
      innermost = 0;
      self = wanted = false;
    }
  }
}

/** The cost of each listing as a whole. @param {Selection} selection @param {number} func */
export function costsOfListings(selection, func) {
  const costs = selection.model.profile.listings.functions.map(() => new Cost());
  forEachHit(selection, func, (listing, hit) => costs[listing].add(hit, selection.self.weights[hit.leaf]));
  return costs;
}

/** By stack: the samples with a latency, and its sum. @param {Selection} selection */
function latenciesOf(selection) {
  const { event } = selection;
  /** @type {Map<number, number[]>} */
  const sums = new Map();
  event.accesses.rows.forEach((row, i) => {
    const latency = event.accesses.latencies[i];
    if (latency === 0 || selection.partOf(event, row) === 0) return;
    const [timed, cycles] = sums.get(1 + event.stacks[row]) ?? [0, 0];
    sums.set(1 + event.stacks[row], [timed + event.counts[row], cycles + latency * event.counts[row]]);
  });
  return sums;
}

/**
 * By instruction, and by line as "FILE.LINE".
 * @param {Selection} selection @param {number} func @param {number} number @param {Listing} listing
 */
export function costsInListing(selection, func, number, listing) {
  const { functions, frameFunctions, frameLines, listings } = selection.model.profile;
  const latencies = latenciesOf(selection);
  const instructions = listing.instructions.map(() => new Cost());
  /** @type {Map<string, Cost>} */
  const lines = new Map();
  /** Without a binary, the profile itself may know the line. @param {number} frame */
  const lineInProfile = (frame) => ({
    file: 1 + listing.files.findIndex(({ path }) => path === functions[frameFunctions[frame]].source),
    line: frameLines[frame],
  });
  forEachHit(selection, func, (found, hit) => {
    if (found !== number) return;
    const [weight, latency] = [selection.self.weights[hit.leaf], latencies.get(hit.leaf)];
    const index = listings.instructionOf[hit.frame];
    instructions[index]?.add(hit, weight, latency);
    const instruction = listing.instructions[index];
    const { file, line } = instruction?.file ? instruction : lineInProfile(hit.innermost);
    if (!file || !line) return;
    const cost = lines.get(`${file}.${line}`) ?? new Cost();
    lines.set(`${file}.${line}`, cost);
    cost.add(hit, weight, latency);
  });
  return { instructions, lines };
}
