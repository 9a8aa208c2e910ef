// Waiting and wall time. An event's rows from `firstWait` on are waits: each ends at its time and lasts for its weight.

/** @typedef {import("stipple/profile.js").Event} Event */

/** When a row began, in microseconds; for a sample, its time. @param {Event} event @param {number} row */
export function startOf({ times, weights, counts, unit, firstWait }, row) {
  if (row < firstWait || counts[row] !== 1 || unit !== "nanoseconds") return times[row];
  return Math.max(0, times[row] - weights[row] / 1000);
}

/** @param {Event} event */
export const hasWaits = (event) => event.firstWait < event.times.length;

/** @template {Uint32Array | Float64Array} T
 * @param {T} first @param {T} second @param {new (size: number) => T} Column */
function joined(first, second, Column) {
  const column = new Column(first.length + second.length);
  column.set(first);
  column.set(second, first.length);
  return column;
}

/**
 * If there are both a timer and waits, adds the event that has the two together, and returns the places of all three.
 * @param {Event[]} events
 */
export function addWallTime(events) {
  const timed = events.filter(({ unit }) => unit === "nanoseconds");
  const [cpu, waiting] = [timed.find((event) => !hasWaits(event)), timed.find(({ name }) => name === "waiting")];
  if (!cpu || !waiting) return [];
  events.push({
    ...cpu,
    name: "wall time",
    firstWait: cpu.times.length,
    times: joined(cpu.times, waiting.times, Float64Array),
    threads: joined(cpu.threads, waiting.threads, Uint32Array),
    stacks: joined(cpu.stacks, waiting.stacks, Uint32Array),
    counts: joined(cpu.counts, waiting.counts, Float64Array),
    weights: joined(cpu.weights, waiting.weights, Float64Array),
  });
  return [events.indexOf(cpu), events.indexOf(waiting), events.length - 1];
}
