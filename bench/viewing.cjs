// usage: node viewing.cjs PAGE RUNS. Times the viewer in Chromium, and prints a line of JSON for each run.
// Each time is in milliseconds, and ends when the frame with the result has been made.
"use strict";

const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

/** Runs in the page, before its own scripts. It measures the first picture, and the one after each click or key. */
function watch() {
  /** @param {number} start */
  const measure = (start) => requestAnimationFrame(() => setTimeout(() => performance.measure("drawn", { start })));
  new MutationObserver((_, observer) => {
    if (!document.getElementById("status")?.textContent) return;
    observer.disconnect();
    measure(0);
  }).observe(document, { childList: true, subtree: true });
  for (const type of ["click", "keydown"]) addEventListener(type, (event) => measure(event.timeStamp));
}

/** @param {Page} page @param {Promise<unknown>} action */
async function timeOf(page, action) {
  await action;
  const time = await page.waitForFunction(() => performance.getEntriesByName("drawn")[0]?.duration);
  await page.evaluate(() => performance.clearMeasures());
  return Number(await time.jsonValue());
}

/** The slowest of zooming into two frames and out again. @param {Page} page */
async function slowestZoom(page) {
  const times = [];
  for (const depth of [2, 4, 0]) {
    const before = page.url();
    times.push(await timeOf(page, page.click("#flame canvas", { position: { x: 8, y: 18 + 20 * depth } })));
    if (page.url() === before) throw new Error(`a click at depth ${depth} did not zoom`);
  }
  return Math.max(...times);
}

async function main() {
  const [file, runs] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args: ["--disable-gpu"] });
  try {
    for (let run = 0; run < Number(runs); run++) {
      const page = await browser.newPage({ offline: true, viewport: { width: 1920, height: 1080 } });
      await page.addInitScript(watch);
      const result = {
        draw: await timeOf(page, page.goto(pathToFileURL(file).href)),
        facts: await page.textContent("#facts"),
        zoom: await slowestZoom(page),
        turn: await timeOf(page, page.keyboard.press("2")),
        table: await timeOf(page, page.keyboard.press("3")),
        back: await timeOf(page, page.keyboard.press("1")),
        select: await timeOf(page, page.locator(".track button").first().click()),
      };
      console.log(JSON.stringify(result));
      await page.close();
    }
  } finally {
    await browser.close();
  }
}

void main();
