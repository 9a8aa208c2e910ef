// A function's source and its instructions as tables. Each row of code has its "FILE.LINE" in `data-line`.
import { make } from "stipple/dom.js";
import { amount, countOf, percent } from "stipple/format.js";

/**
 * @typedef {import("stipple/code_costs.js").Cost} Cost
 * @typedef {import("stipple/listing.js").Listing} Listing
 */

// In a longer function, the instructions that are far from any sample are folded away.
const MOST_INSTRUCTIONS = 600;
const NEAR = 8;

/** @param {Cost} whole @param {boolean} timed @param {[string, string][]} columns Titles and classes. */
function costTable(whole, timed, columns) {
  const costs = ["Self", "Total", ...(timed ? ["Latency"] : [])].map((title) => make("th", "cost", title));
  const headings = [...costs, ...columns.map(([title, kind]) => make("th", kind, title))];
  const body = make("tbody");
  /** @param {Cost | undefined} cost @param {string} line @param {HTMLElement[]} cells */
  const row = (cost, line, ...cells) => {
    const [self, total] = [(cost?.self ?? 0) / whole.self || 0, (cost?.total ?? 0) / whole.total || 0];
    const made = make("tr", "", make("td", "cost self", self ? percent(self) : ""));
    made.append(make("td", "cost", total ? percent(total) : ""));
    if (timed) made.append(make("td", "cost", cost?.timed ? amount(Math.round(cost.cycles / cost.timed), "") : ""));
    made.append(...cells);
    // The root lets the eye find a few percent too.
    if (total) made.style.setProperty("--heat", `${Math.round(45 * Math.sqrt(total))}%`);
    if (line) made.dataset.line = line;
    return made;
  };
  /** @param {string} kind @param {Node | string} content */
  const across = (kind, content) =>
    make("tr", kind, Object.assign(make("td", "", content), { colSpan: headings.length }));
  return { table: make("table", "", make("thead", "", make("tr", "", ...headings)), body), body, row, across };
}

/** The heaviest file first. @param {Listing} listing @param {Map<string, Cost>} costs @param {Cost} whole */
export function sourceTable({ files }, costs, whole) {
  const timed = [...costs.values()].some((cost) => cost.timed > 0);
  const { table, body, row, across } = costTable(whole, timed, [["Line", "place"], ["Source", "text"]]);
  /** @param {number} file */
  const weight = (file) =>
    files[file - 1].lines.reduce((sum, { number }) => sum + (costs.get(`${file}.${number}`)?.total ?? 0), 0);
  for (const file of files.map((_, i) => i + 1).sort((a, b) => weight(b) - weight(a))) {
    const { path, lines: all } = files[file - 1];
    const missing = all.every(({ text }) => !text);
    const lines = missing ? all.filter(({ number }) => costs.has(`${file}.${number}`)) : all;
    if (lines.length === 0) continue;
    body.append(across("file", path));
    lines.forEach(({ number, text }, i) => {
      if (!missing && i > 0 && number > lines[i - 1].number + 1) body.append(across("gap", ""));
      const line = `${file}.${number}`;
      body.append(row(costs.get(line), line, make("td", "place", String(number)), make("td", "text", text)));
    });
  }
  return table;
}

/** @param {Listing} listing @param {Cost[]} costs @param {Cost} whole */
export function assemblyTable({ instructions }, costs, whole) {
  const timed = costs.some((cost) => cost.timed > 0);
  const { table, body, row, across } = costTable(whole, timed, [["Address", "place"], ["Instruction", "text"]]);
  /** @param {number} i */
  const rowAt = (i) => {
    const { address, arrows, text, target, file, line } = instructions[i];
    const [, mnemonic, operands] = /^(\S*)(.*)$/s.exec(text) ?? [];
    const code = make("td", "text", make("span", "arrows", arrows), make("b", "", mnemonic), operands);
    if (target) code.append(make("span", "target", ` ${target}`));
    const made = row(costs[i], file ? `${file}.${line}` : "", make("td", "place", address), code);
    made.dataset.weight = String(costs[i].total);
    return made;
  };
  const shown = new Uint8Array(instructions.length).fill(Number(instructions.length <= MOST_INSTRUCTIONS));
  costs.forEach(({ total }, i) => total > 0 && shown.fill(1, Math.max(0, i - NEAR), i + NEAR + 1));
  for (let next = 0; next < shown.length; ) {
    if (shown[next]) {
      body.append(rowAt(next++));
      continue;
    }
    const first = next;
    while (next < shown.length && !shown[next]) next++;
    const length = next - first;
    const button = make("button", "", `${countOf(length, "instruction")} without samples`);
    const fold = across("fold", button);
    button.onclick = () => {
      for (let i = first; i < first + length; i++) fold.before(rowAt(i));
      fold.remove();
    };
    body.append(fold);
  }
  return table;
}
