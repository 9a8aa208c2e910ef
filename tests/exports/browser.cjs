// Opens an export in Chromium, with the network off, and prints what a user would see.
//   node browser.cjs svg FILE STEP...   A step is click=NAME, hover=NAME, type=TEXT, press=KEY or find=TEXT,
//                                       which prints what a search for it says.
//                                       Prints each named box, with its place and width in percent.
//   node browser.cjs speedscope FILE... Prints speedscope's own table of total and self weights.
"use strict";

const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {string} query */
async function find(page, query) {
  await page.locator("#search").fill(query);
  console.log(`${query}: ${await page.locator("#matched").textContent()}`);
}

/** @param {Page} page @param {string} file @param {string[]} steps */
async function showFlameGraph(page, file, steps) {
  await page.goto(pathToFileURL(file).href);
  for (const step of steps) {
    const [action, value] = step.split(/=(.*)/s);
    const box = page.locator("#boxes > svg", { has: page.getByText(value, { exact: true }) }).first();
    if (action === "click") await box.locator("rect").click({ force: true });
    else if (action === "hover") await box.locator("rect").hover({ force: true });
    else if (action === "type") await page.keyboard.type(value);
    else if (action === "find") await find(page, value);
    else await page.keyboard.press(value);
  }
  const lines = await page.evaluate(() => [
    ...[...document.querySelectorAll("#boxes > svg")].map((box, _, [root]) => {
      const whole = Number(root.getAttribute("width"));
      const [x, width] = ["x", "width"].map((name) => Math.round((100 * Number(box.getAttribute(name))) / whole));
      return `${x}+${width} ${box.querySelector("title")?.textContent} ${box.classList}`.trim();
    }),
    ...["matched", "status"].map((id) => `${id}: ${document.getElementById(id)?.textContent}`.trim()),
  ]);
  console.log(lines.join("\n"));
}

/** @param {Page} page @param {string} file */
async function showSpeedscope(page, file) {
  await page.goto(pathToFileURL(require.resolve("speedscope/dist/release/index.html")).href);
  await page.setInputFiles("input[type=file]", file);
  await page.getByText("Sandwich").click();
  await page.waitForSelector("td", { state: "attached" });
  console.log(await page.title());
  for (const row of await page.locator("tr:has(td)").all()) {
    console.log((await row.locator("td").allTextContents()).join(" | "));
  }
}

async function main() {
  const [kind, ...words] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args: ["--enable-unsafe-swiftshader"] });
  try {
    const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 700 } });
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => console.log(`error: ${error.message}`));
    page.on("dialog", (dialog) => {
      console.log(`dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    if (kind === "svg") await showFlameGraph(page, words[0], words.slice(1));
    else for (const file of words) await showSpeedscope(page, file);
  } finally {
    await browser.close();
  }
}

void main();
