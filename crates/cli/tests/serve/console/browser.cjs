// What the scripts share: Chromium, waiting for evidence, and asking the Rust test for a favour.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { existsSync } = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { chromium } = require("playwright-core");

const PATIENCE_MS = 90_000;
const url = process.argv[2];

function launch() {
  const places = process.env.PATH.split(path.delimiter);
  const executablePath = places.map((place) => path.join(place, "chromium")).find(existsSync);
  assert(executablePath, "chromium is not on the PATH; scripts/test installs it");
  // Playwright itself turns off the background networking, updates and sync.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Runs `checks`, which get a function that opens a page. No page may throw, break its security
 * policy, or ask for anything outside its own prefix.
 */
async function run(checks) {
  const faults = [];
  let browser, page;
  async function open({ address = url, before, ...options } = {}) {
    page = await browser.newPage({ locale: "en-US", timezoneId: "Asia/Shanghai", ...options });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (it) => it.url().startsWith(address) || faults.push(it.url()));
    await page.exposeFunction("reportFault", (fault) => faults.push(fault));
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) =>
        window.reportFault(`${event.violatedDirective}: ${event.blockedURI}`),
      ),
    );
    await before?.(page);
    await page.goto(address);
    return page;
  }
  try {
    browser = await launch();
    await checks(open);
    assert.deepEqual(faults, []);
    console.log("passed");
  } catch (error) {
    console.log(error, faults, await page?.innerText("body").catch(String));
    process.exitCode = 1;
  }
  await browser?.close();
  process.stdout.write("", () => process.exit());
}

/** Repeats `check` until it no longer throws. */
async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(50);
  }
}

/** What can be read in an element, with single spaces. */
const words = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ").trim();

/** Waits until an element shows each of the texts or patterns. */
const shows = (page, selector, ...expected) =>
  eventually(async () => {
    assert(await page.isVisible(selector), `${selector} is not visible`);
    const seen = await words(page, selector);
    for (const each of expected) {
      const isThere = each instanceof RegExp ? each.test(seen) : seen.includes(each);
      assert(isThere, `${selector} lacks ${each}: ${seen}`);
    }
  });

const card = (name) => `.card[aria-label="${name}"]`;

async function inspect(page, id) {
  await page.fill("#id", id);
  await page.press("#id", "Enter");
}

/** Asks for IDs as another client would, until the function that it returns is called. */
function traffic(generator) {
  const ask = () => fetch(`${url}v1/ids/${generator}?count=100`).then((reply) => reply.text());
  const timer = setInterval(ask, 100);
  return () => clearInterval(timer);
}

/** A new ID, as another client would get it. */
async function issue(generator, query = "") {
  const reply = await fetch(`${url}v1/ids/${generator}?${query}`, { headers: { accept: "application/json" } });
  assert(reply.ok, `${generator}: ${reply.status}`);
  return (await reply.json()).ids[0];
}

/** Waits for the alarm with this title, and for each of `expected` in its advice. */
const advises = (page, title, ...expected) =>
  shows(page, `#alarms .notice:has(> strong:has-text("${title}")) .advice >> nth=0`, ...expected);

async function please(request) {
  console.log(`please ${request}`);
  await once(process.stdin, "data");
}

module.exports = { advises, card, eventually, inspect, issue, launch, please, run, shows, traffic, url, words };
