// Tables of figures. Only the first rows are made, until more are asked for.
import { make } from "stipple/dom.js";
import { countOf, percent } from "stipple/format.js";

/**
 * @template Row
 * @typedef {{title: string, kind: string, cell: (row: Row) => HTMLElement}} Column
 */

export const PAGE = 200;

/** @template Row @param {string} title @param {string} kind @param {(row: Row) => string} text
 * @returns {Column<Row>} */
export function textColumn(title, kind, text) {
  return { title, kind, cell: (row) => Object.assign(make("td", kind, text(row)), { title: text(row) }) };
}

/** A percentage over a bar of its length; blank for nothing. @template Row
 * @param {string} title @param {(row: Row) => number} share @returns {Column<Row>} */
export function meterColumn(title, share) {
  /** @param {Row} row */
  const cell = (row) => {
    const meter = make("td", "meter", share(row) > 0 ? percent(share(row)) : "");
    meter.style.setProperty("--share", `${100 * share(row)}%`);
    return meter;
  };
  return { title, kind: "meter", cell };
}

/**
 * @template Row
 * @param {Column<Row>[]} columns @param {Row[]} rows
 * @param {{first?: number, finish?: (line: HTMLTableRowElement, row: Row) => void}} options `first` rows are made.
 */
export function makeTable(columns, rows, { first = PAGE, finish } = {}) {
  const body = make("tbody");
  const more = make("button", "show-more");
  /** @param {number} count */
  const extend = (count) => {
    for (const row of rows.slice(body.rows.length, body.rows.length + count)) {
      const line = make("tr", "", ...columns.map(({ cell }) => cell(row)));
      finish?.(line, row);
      body.append(line);
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more of ${countOf(rows.length, "row")}`;
  };
  more.onclick = () => extend(Math.max(PAGE, body.rows.length));
  extend(first);
  const head = make("thead", "", make("tr", "", ...columns.map(({ title, kind }) => make("th", kind, title))));
  return make("div", "", make("table", "", head, body), more);
}

/** Lets a click or Enter choose a row. @param {HTMLElement} line @param {() => void} choose */
export function makeChoosable(line, choose) {
  line.tabIndex = 0;
  line.onclick = choose;
  line.onkeydown = ({ key }) => key !== "Enter" || choose();
}
