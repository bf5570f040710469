const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { crc32 } = require("node:zlib");
const { card, eventually, inspect, run, shows, traffic, url, words } = require("./browser.cjs");

const HOST = '<img src=x onerror="alert(1)"> 12, "\\';
const IDS_IN_A_TICK = 4096;
const store = process.argv[3];

/** Copies the record of `orders` to other node IDs, as if processes on `hosts` held those. */
function addHolders(hosts) {
  const read = (name) => fs.readFileSync(path.join(store, name), "utf8");
  const names = fs.readdirSync(store).filter((name) => /^node\+.*\.record$/.test(name));
  const own = names.find((name) => read(name).includes('"generator":"orders"'));
  const [, format, fields] = read(own).match(/^(\S+) \S+ (.*)/);
  const record = JSON.parse(fields);
  const lease_ms = 3_600_000;
  const ceiling = record.start + lease_ms * IDS_IN_A_TICK;
  for (const [place, host] of hosts.entries()) {
    const stem = own.replace(/(\d+)\.record$/, (_, bits) => bits ^ ((place + 1) * IDS_IN_A_TICK));
    const json = JSON.stringify({ ...record, host, pid: 4242, lease_ms, ceiling });
    const checksum = crc32(`${stem.replaceAll("+", "/")} ${json}`).toString(16).padStart(8, "0");
    fs.writeFileSync(path.join(store, `${stem}.record`), `${format} ${checksum} ${json}\n`);
  }
  // The store has not written these, so its index lacks them.
  fs.rmSync(path.join(store, "keys.index"));
}

async function figures(page) {
  await shows(page, card("orders"), "snowflake · twitter", /without the store \d+ seconds?/);
  await shows(page, card("orders"), /Runs out in \d+ years 2080-07-10/, "24 of 32", "this server");
  const status = await (await fetch(`${url}v1/status`)).text();
  const remaining = BigInt(status.match(/"name":"users".*?"remaining":(\d+)/)[1]);
  assert(remaining > 2n ** 62n);
  await shows(page, card("users"), `Not yet reserved ${remaining.toLocaleString("en")}`);
}

async function storedText(page) {
  await shows(page, card("orders"), `${HOST} 4242`);
  await shows(page, card("tickets"), "<b>T/{date:%Y%m%d}?{seq:4}#</b>");
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.equal(await page.getAttribute(`${card("orders")} .scrolls`, "tabindex"), "0");
}

async function rates(page) {
  const heights = async (name) => {
    const ys = await page.evaluate(
      (lines) => [...document.querySelectorAll(lines)].flatMap((it) => [...it.points].map(({ y }) => y)),
      `${card(name)} polyline`,
    );
    return new Set(ys);
  };
  await shows(page, `${card("orders")} .rate`, /^0 IDs\/s from this server/);
  const stop = traffic("orders");
  // It sends 1,000 a second, or fewer on a busy machine.
  await shows(page, `${card("orders")} .rate`, /^(\d{3}|1,\d{3}) /);
  stop();
  assert((await heights("orders")).size > 1);
  assert.equal((await heights("users")).size, 1);
  await shows(page, `${card("orders")} .rate`, /^0 /);
}

async function samples(page) {
  await shows(page, "#sample-form", "real IDs");
  await page.selectOption("#sample-generator", "payments");
  await page.click("#issue");
  await shows(page, "#samples .notice", "key");

  for (const generator of ["tickets", "ulid", "orders"]) {
    const before = await words(page, "#samples");
    await page.selectOption("#sample-generator", generator);
    assert(await page.isHidden("#key"));
    await page.click("#issue");
    await eventually(async () => assert.notEqual(await words(page, "#samples"), before));
    await page.click("#samples button");
    await shows(page, "#summary", `ID ${await words(page, "#samples button")} Layout ${generator}`);
  }
  await shows(page, card("ulid"), "Issued here 3", "Needs no store");
  // The sample's generator does not stick to the next ID.
  await inspect(page, "507c7f79bcf86cd7994f6c0e");
  await shows(page, "#summary", "Layout objectid");
}

async function hiddenTab(open) {
  const page = await open({ before: (page) => page.clock.install() });
  await shows(page, card("orders"), "this server");
  const callsWhile = async (hidden) => {
    await page.evaluate((hidden) => {
      const real = (window.realFetch ??= fetch);
      window.calls = [];
      window.fetch = (url, options) => (window.calls.push(url.pathname), real(url, options));
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
    if (hidden) await page.clock.runFor(120_000);
    return () => page.evaluate(() => window.calls);
  };
  assert.deepEqual(await (await callsWhile(true))(), []);
  const calls = await callsWhile(false);
  await eventually(async () => assert((await calls()).includes("/v1/status")));
}

run(async (open) => {
  addHolders([HOST, "h".repeat(253), ..."abcde"]);
  const page = await open();
  for (const check of [figures, storedText, rates, samples]) await check(page);
  await page.close();
  await hiddenTab(open);
});
