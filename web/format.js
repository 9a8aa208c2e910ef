// Numbers as people read them.

const COMMAS = new Intl.NumberFormat("en-US");

/** @param {number} number @param {string} noun */
export function countOf(number, noun) {
  return `${COMMAS.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Nothing that was sampled shows as zero. @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number} number @param {[number, string][]} steps The largest first. */
function scaled(number, steps) {
  const [size, suffix] = steps.find(([size]) => number >= size * 0.9995) ?? steps[steps.length - 1];
  return `${COMMAS.format(Number((number / size).toPrecision(3)))}${suffix}`;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return nanoseconds === 0 ? "0" : scaled(nanoseconds, [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]]);
}

/** @param {number} weight @param {string} unit */
export function amount(weight, unit) {
  if (unit === "nanoseconds") return duration(weight);
  if (unit === "bytes") return scaled(weight, [[2 ** 30, " GiB"], [2 ** 20, " MiB"], [1024, " KiB"], [1, " B"]]);
  return weight < 1e6 ? COMMAS.format(weight) : scaled(weight, [[1e12, " T"], [1e9, " G"], [1e6, " M"]]);
}

/** @param {number} change @param {(size: number) => string} show */
export function signed(change, show) {
  return change === 0 ? "0" : `${change > 0 ? "+" : "−"}${show(Math.abs(change))}`;
}
