// usage: node drive.cjs <STEPS. Uses the viewer in Chromium as a person would, with one of ACTIONS on each line.
// Any error, dialog or request for something outside the page is printed too.
"use strict";

const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

/** "DEPTH PERCENT" as a place on the flame graph. @param {Page} page @param {string} place */
async function pointOf(page, place) {
  const [depth, percent] = place.split(" ").map(Number);
  const width = await page.locator("#flame").evaluate((flame) => flame.clientWidth);
  return { x: 8 + ((width - 16) * percent) / 100, y: 10 + 20 * depth };
}

/** @type {Record<string, (page: Page, argument: string) => Promise<unknown>>} */
const ACTIONS = {
  async open(page, address) {
    const [file, fragment = ""] = address.split("#");
    await page.goto("about:blank");
    await page.goto(`${pathToFileURL(file).href}#${fragment}`);
    await page.getByText("Loading").waitFor({ state: "detached" });
  },
  reload: (page) => page.reload().then(() => page.getByText("Loading").waitFor({ state: "detached" })),
  back: (page) =>
    page.evaluate(() => new Promise((done) => (addEventListener("popstate", () => done(0)), history.back()))),
  async press(page, keys) {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
  },
  type: (page, text) => page.keyboard.type(text),
  click: (page, selector) => page.locator(selector).first().click(),
  choose: (page, words) => page.selectOption(words.split(" ")[0], { label: words.replace(/^\S+ /, "") }),
  zoom: async (page, place) => page.click("#flame canvas", { position: await pointOf(page, place) }),
  hover: async (page, place) => page.hover("#flame canvas", { position: await pointOf(page, place) }),
  async drag(page, percents) {
    const { x = 0, y = 0, width = 0 } = (await page.locator(".lane").first().boundingBox()) ?? {};
    const [from, until] = percents.split(" ").map((percent) => x + (width * Number(percent)) / 100);
    await page.mouse.move(from, y + 5);
    await page.mouse.down();
    await page.mouse.move(until, y + 5);
    await page.mouse.up();
  },
  // A line for each element, with bars between the texts in it.
  async print(page, selector) {
    const texts = await page.locator(`${selector} >> visible=true`).allInnerTexts();
    for (const text of texts) console.log(text.trim().split(/\s*[\t\n]\s*/).join(" | "));
  },
  url: async (page) => console.log(await page.evaluate(() => location.hash || "#")),
  background: async (page) => console.log(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)),
  async colour(page, place) {
    const [red, green, blue, alpha] = await page.locator("#flame canvas").evaluate(
      (canvas, { x, y }) => [
        .../** @type {HTMLCanvasElement} */ (canvas).getContext("2d")?.getImageData(x, y, 1, 1).data ?? [],
      ],
      await pointOf(page, place),
    );
    const tinge = red > green + 20 ? (blue > green + 20 ? "purple" : "red") : blue > red + 20 ? "blue" : "grey";
    console.log(alpha === 0 ? "nothing" : tinge);
  },
  screenshot: (page, path) => page.screenshot({ path }),
};

async function main() {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args: ["--disable-gpu"] });
  try {
    const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => console.log(`error: ${error.message}`));
    page.on("console", (message) => message.type() === "error" && console.log(`console: ${message.text()}`));
    page.on("dialog", (dialog) => (console.log(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on("request", (request) => {
      if (!request.isNavigationRequest() && !request.url().startsWith("data:")) console.log(`asked: ${request.url()}`);
    });
    for (const step of readFileSync(0, "utf8").split("\n")) {
      const [action, argument = ""] = step.trim().split(/ (.*)/);
      if (action) await ACTIONS[action](page, argument);
    }
  } finally {
    await browser.close();
  }
}

void main();
