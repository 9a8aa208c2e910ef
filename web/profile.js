// Reads what src/formats/html/page_data.cpp writes. In every table, row 0 stands for "none".
import { readListings } from "stipple/listing.js";
import { Reader } from "stipple/reader.js";
import { addWallTime } from "stipple/waiting.js";

/**
 * @typedef {{topic: string, grade: string, summary: string, causes: string[]}} Finding
 * @typedef {{grade: string, findings: Finding[], notes: string[]}} Verdict
 * @typedef {{name: string, path: string, kind: number}} Module
 * @typedef {{name: string, process: string, pid: number, tid: number}} Thread
 * @typedef {ReturnType<typeof readEvent>} Event
 * @typedef {Awaited<ReturnType<typeof readProfile>>} Profile
 */

export const Kind = { user: 0, kernel: 1, anonymous: 2, marker: 3 };

/** @param {Reader} reader @returns {Verdict} */
function readVerdict(reader) {
  const texts = () => reader.list(() => reader.text());
  const finding = () => ({ topic: reader.text(), grade: reader.text(), summary: reader.text(), causes: texts() });
  return { grade: reader.text(), findings: reader.list(finding), notes: texts() };
}

/** @param {Reader} reader */
function readStacks(reader) {
  const size = reader.number() + 1;
  const callers = new Uint32Array(size);
  const frames = new Uint32Array(size);
  for (let stack = 1; stack < size; stack++) {
    callers[stack] = stack - reader.number();
    frames[stack] = reader.number();
  }
  return { callers, frames };
}

/** The samples that are accesses to memory. All but the first three columns are of labels. @param {Reader} reader */
function readAccesses(reader) {
  const size = reader.number();
  const column = () => reader.fill(new Float64Array(size));
  const rows = column();
  for (let i = 1; i < size; i++) rows[i] += rows[i - 1];
  const [latencies, pages, kinds, levels, tlbs, snoops, regions, symbols] = Array.from({ length: 8 }, column);
  return { rows, latencies, pages, kinds, levels, tlbs, snoops, regions, symbols };
}

/** One event's samples, in columns. Times are in microseconds. @param {Reader} reader */
function readEvent(reader) {
  const name = reader.text();
  const unit = reader.text();
  const firstWait = reader.number();
  const rows = firstWait + reader.number();
  const times = new Float64Array(rows);
  for (let row = 0, time = 0; row < rows; row++) times[row] = time = (row === firstWait ? 0 : time) + reader.signed();
  return {
    name,
    unit,
    firstWait,
    times,
    threads: reader.fill(new Uint32Array(rows)),
    stacks: reader.fill(new Uint32Array(rows)),
    counts: reader.fill(new Float64Array(rows)),
    weights: reader.fill(new Float64Array(rows)),
    accesses: readAccesses(reader),
  };
}

/** Makes times count from the start, and returns how long the run took; 0 if its samples have no times.
 * @param {Event[]} events @param {number} start @param {number} end */
function rebaseTimes(events, start, end) {
  let first = Infinity;
  let last = 0;
  for (const { times } of events) {
    for (let row = 0; row < times.length; row++) {
      if (times[row] > 0 && times[row] < first) first = times[row];
      if (times[row] > last) last = times[row];
    }
  }
  if (last === 0) return 0;
  start = Math.min(start || first, first);
  for (const { times } of events) {
    for (let row = 0; row < times.length; row++) times[row] = Math.max(0, times[row] - start);
  }
  return Math.max(end, last, start) - start;
}

/** @param {string} base64 */
async function unpack(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} base64 */
export async function readProfile(base64) {
  const reader = new Reader(await unpack(base64));
  const file = reader.text();
  const facts = new Map(reader.list(() => /** @type {[string, string]} */ ([reader.text(), reader.text()])));
  const [start, end] = [reader.number(), reader.number()];
  const verdict = readVerdict(reader);
  /** @type {Module[]} */
  const modules = [
    { name: "", path: "", kind: Kind.marker },
    ...reader.list(() => ({ name: reader.text(), path: reader.text(), kind: reader.number() })),
  ];
  const functions = [
    { key: -1, name: "[unknown]", module: modules[0], inlined: false, source: "" },
    ...reader.list(() => ({
      key: 0,
      name: "",
      module: modules[reader.number()],
      inlined: reader.number() === 1,
      source: reader.text(),
    })),
  ];
  const frameFunctions = new Uint32Array(reader.number() + 1);
  const frameLines = new Uint32Array(frameFunctions.length);
  for (let frame = 1; frame < frameFunctions.length; frame++) {
    frameFunctions[frame] = reader.number();
    frameLines[frame] = reader.number();
  }
  const stacks = readStacks(reader);
  /** @type {Thread[]} */
  const threads = [
    { name: "", process: "", pid: -1, tid: -1 },
    ...reader.list(() => ({ name: reader.text(), process: reader.text(), pid: reader.signed(), tid: reader.signed() })),
  ];
  for (const func of functions.slice(1)) Object.assign(func, { key: reader.number(), name: reader.text() });
  const events = reader.list(() => readEvent(reader));
  const labels = reader.list(() => reader.text());
  const listings = readListings(reader, frameFunctions.length);
  const length = rebaseTimes(events, start, end);
  const kindsOfTime = addWallTime(events);
  const tables = { functions, frameFunctions, frameLines, stacks, threads, labels, listings };
  return { file, facts, verdict, ...tables, events, kindsOfTime, length };
}
