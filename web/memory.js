// Where the selected accesses to memory were served, how long they took, and whose they are.
import { byId, make } from "stipple/dom.js";
import { amount, countOf } from "stipple/format.js";
import { makeTable, meterColumn, textColumn } from "stipple/table.js";

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {{name: string, samples: number, weight: number, timed: number, cycles: number, stall: number}} Row
 * `timed` counts the samples with a latency, `cycles` adds up those latencies, and `stall` weighs each by its period.
 */

const PAGE_SIZE = 4096n;
const FIRST_KERNEL_PAGE = 2 ** 51;
const ROWS = 10;

/** Each table's title, and the name of the row that an access is in; empty if unknown. @param {Selection} selection */
function groupings({ model, event }) {
  const { labels, threads } = model.profile;
  const { rows, pages, kinds, levels, tlbs, snoops, regions, symbols } = event.accesses;
  const join = (/** @type {string[]} */ ...parts) => parts.filter(Boolean).join(" · ");
  /** @param {number} i */
  const page = (i) => {
    const { pid } = threads[event.threads[rows[i]]];
    const owner = pages[i] > FIRST_KERNEL_PAGE || pid < 0 ? "" : `process ${pid}`;
    return join(`0x${(BigInt(pages[i] - 1) * PAGE_SIZE).toString(16)}`, labels[regions[i]], owner);
  };
  /** @type {[string, (i: number) => string][]} */
  const tables = [
    ["Level", (i) => join(labels[kinds[i]], labels[levels[i]])],
    ["Function", (i) => model.functions[model.functionOf[1 + event.stacks[rows[i]]]].name],
    ["Data", (i) => join(labels[symbols[i]], labels[regions[i]])],
    ["Page", (i) => (pages[i] ? page(i) : "")],
    ["TLB", (i) => labels[tlbs[i]]],
    ["Snoop", (i) => labels[snoops[i]]],
  ];
  return tables;
}

/** The costliest first. @param {Selection} selection @param {number[]} chosen @param {(i: number) => string} nameOf */
function addUp({ event }, chosen, nameOf) {
  const { rows, latencies } = event.accesses;
  /** @type {Map<string, Row>} */
  const sums = new Map();
  for (const i of chosen) {
    const name = nameOf(i);
    const sum = sums.get(name) ?? { name, samples: 0, weight: 0, timed: 0, cycles: 0, stall: 0 };
    sums.set(name, sum);
    sum.samples += event.counts[rows[i]];
    sum.weight += event.weights[rows[i]];
    sum.timed += latencies[i] > 0 ? event.counts[rows[i]] : 0;
    sum.cycles += latencies[i] * event.counts[rows[i]];
    sum.stall += latencies[i] * event.weights[rows[i]];
  }
  return [...sums.values()].sort((a, b) => b.stall - a.stall || b.weight - a.weight);
}

/** @param {Selection} selection @param {Uint8Array | undefined} matches */
export function showMemory(selection, matches) {
  const { event, model } = selection;
  const { rows } = event.accesses;
  const chosen = [...rows.keys()].filter(
    (i) => selection.partOf(event, rows[i]) && (!matches || matches[model.functionOf[1 + event.stacks[rows[i]]]]),
  );
  const [all] = addUp(selection, chosen, () => "");
  if (!all) {
    byId("memory").replaceChildren(make("p", "faint", `No selected sample of ${event.name} is an access to memory.`));
    return;
  }
  const mean = (/** @type {Row} */ row) => (row.timed > 0 ? amount(Math.round(row.cycles / row.timed), "") : "");
  const latency = [meterColumn("Stall", (/** @type {Row} */ row) => row.stall / all.stall)];
  latency.push(textColumn("Latency", "number", mean));
  const tables = groupings(selection).flatMap(([title, nameOf]) => {
    const sums = addUp(selection, chosen, nameOf);
    if (!sums.some(({ name }) => name)) return [];
    const columns = [
      meterColumn("Accesses", (/** @type {Row} */ row) => row.weight / all.weight),
      ...(all.timed > 0 ? latency : []),
      textColumn(title, "name", (/** @type {Row} */ row) => row.name || "unknown"),
    ];
    return [makeTable(columns, sums, { first: ROWS })];
  });
  byId("memory").replaceChildren(...tables);
  const explanation = all.timed > 0 ? `, mean latency ${mean(all)} cycles. Stall is the share of all latency.` : "";
  byId("status").textContent = `${countOf(all.samples, "sample")} of accesses${explanation}`;
}
