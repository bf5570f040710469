const assert = require("node:assert/strict");
const { card, eventually, inspect, run, shows, words } = require("./browser.cjs");

const TWEET = "1050118621198921728";

async function languages(open) {
  for (const [locale, lang, heading] of [
    ["zh-TW", "zh-Hans", "集群"],
    ["en-GB", "en", "Fleet"],
    ["de-DE", "en", "Fleet"],
  ]) {
    const page = await open({ locale });
    await shows(page, "#fleet-title", heading);
    assert.equal(await page.getAttribute("html", "lang"), lang);
    await page.close();
  }
}

async function sameKeys(open) {
  const page = await open();
  const { en, zh, used } = await page.evaluate(async () => {
    const keys = (words) =>
      Object.entries(words).flatMap(([key, value]) =>
        typeof value === "object" ? keys(value).map((inner) => `${key}.${inner}`) : key,
      );
    return {
      en: keys((await import("./console/en.js")).en),
      zh: keys((await import("./console/zh.js")).zh),
      used: [...document.querySelectorAll("[data-text]")].map((node) => node.dataset.text),
    };
  });
  assert.deepEqual(zh, en);
  assert(used.length > 0);
  assert.deepEqual(used.filter((key) => !en.includes(key)), []);
  await page.close();
}

/** WCAG's relative luminance of `rgb(…)`. */
function luminance(colour) {
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = colour.match(/\d+/g).map((part) => linear(part / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

async function themes(open) {
  const page = await open();
  await inspect(page, TWEET);
  await shows(page, ".legend", "worker");
  const style = (selector, key) =>
    page.evaluate(
      ([selector, key]) => [...document.querySelectorAll(selector)].map((it) => getComputedStyle(it)[key]),
      [selector, key],
    );
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const paper = luminance((await style("body", "backgroundColor"))[0]);
    assert.equal(paper > 0.5, colorScheme === "light");
    for (const ink of (await style("h2, .quiet, .pill", "color")).map(luminance)) {
      assert((Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) >= 4.5);
    }
    assert.equal(new Set(await style(".swatch", "backgroundColor")).size, 5);
  }
  await page.close();
}

async function phone(open) {
  for (const locale of ["en-US", "zh-CN"]) {
    const page = await open({ locale, viewport: { width: 360, height: 740 } });
    await page.selectOption("#sample-generator", "uuid7");
    await page.click("#issue");
    await shows(page, "#samples", "-7");
    await shows(page, `${card("orders")} table`, "PID");
    for (const id of [TWEET, "01ARYZ6S41TSV4RRFFQ69G5FAV", "x".repeat(60)]) {
      await inspect(page, id);
      await shows(page, "#summary", id.slice(0, 20));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, id);
    }
    await page.close();
  }
}

async function keyboard(open) {
  const page = await open();
  const hasFocus = (selector) => page.evaluate((it) => document.activeElement.matches(it), selector);
  async function tabTo(selector) {
    for (let presses = 0; !(await hasFocus(selector)); presses++) {
      assert(presses < 20, `Tab does not reach ${selector}`);
      await page.keyboard.press("Tab");
    }
    assert.equal(await page.$eval(":focus", (node) => getComputedStyle(node).outlineStyle), "solid");
  }
  await eventually(async () => assert(await hasFocus("#id")));
  await page.keyboard.type(`${TWEET}\n`);
  await shows(page, "#summary", "Layout orders");
  await tabTo("[type=radio]");
  await page.keyboard.press("ArrowDown");
  await shows(page, "#summary", "Layout snowflake");

  await tabTo("#sample-generator");
  await page.keyboard.type("pay");
  await tabTo("#key");
  await page.keyboard.type("261\n");
  await shows(page, "#samples", /\d/);
  await tabTo("#samples button");
  const sample = await words(page, ":focus");
  // Polling must leave the focus alone.
  await shows(page, card("payments"), "Issued here 3");
  await page.keyboard.press("Enter");
  await shows(page, "#reading", `ID ${sample}`, "Layout payments", "shard 7–0 5");
  await eventually(async () => assert(await hasFocus("#result")));
}

run(async (open) => {
  for (const check of [languages, sameKeys, themes, phone, keyboard]) await check(open);
});
