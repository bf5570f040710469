// IDs that several generators can read, serials and counters, in both languages on a phone.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { eventually, inspect, issue, run, shows, words } = require("./browser.cjs");

const nivid = process.argv[3];
const WORDS = {
  "en-US": {
    several: /one of \d+ possible readings/,
    disagree: "The readings disagree",
    earlier: "for an earlier ID",
    likelier: "another reading is likelier",
    layout: "Layout",
    shard: "Shard",
    checks: ["check digit does not match", "not on the calendar", "does not fit its template"],
  },
  "zh-CN": {
    several: /\d+ 种可能的解析之一/,
    disagree: "结果不一致",
    earlier: "之前的 ID",
    likelier: "另一种解析的可能性更大",
    layout: "布局",
    shard: "分片",
    checks: ["校验位不符", "日期不存在", "与模板不符"],
  },
};

const shownShards = (page) => page.locator("#summary dd strong").allInnerTexts();
const reading = (page, name) => page.getByRole("radio", { name: new RegExp(`^${name}`) });

/** An order whose shard of 64 is `key`, and would be another as an event. */
async function order(key) {
  for (;;) {
    const id = await issue("orders", `key=${key}`);
    if (BigInt(id) % 64n !== BigInt(key)) return id;
  }
}

async function guess(page, said) {
  await page.fill("#shards", "4x16");
  await inspect(page, await order(37));
  await shows(page, "#summary", said.several, `${said.layout} orders`, said.disagree);
  assert.deepEqual(await shownShards(page), []);
  const [notice, facts] = [await page.locator("#several").boundingBox(), await page.locator("#summary dl").boundingBox()];
  assert(notice.y + notice.height <= Math.min(facts.y, page.viewportSize().height));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  // With one shard, there is nothing to disagree on.
  await page.fill("#shards", "1");
  await shows(page, "#summary", `${said.shard} 0`);
  await page.fill("#shards", "4x16");
  await shows(page, "#summary", said.disagree);
}

async function rememberedChoice(page, said) {
  await reading(page, "orders").check();
  await shows(page, "#summary", `${said.shard} 37`);
  await page.reload();
  await inspect(page, await order(21));
  await shows(page, "#summary", said.earlier, `${said.layout} orders`, `${said.shard} 21`);

  await reading(page, "events").check();
  await inspect(page, await order(22));
  await shows(page, "#summary", `${said.layout} events`, said.likelier, said.disagree);
  assert.deepEqual(await shownShards(page), []);
}

async function presets(page, said) {
  const listed = execFileSync(nivid, ["layout"], { encoding: "utf8", env: {} });
  const names = listed.match(/^[a-z]\S+/gm);
  assert(names.includes("shardingsphere"));
  assert.deepEqual(await page.locator("#read-as optgroup:nth-of-type(2) option").allTextContents(), names);

  await page.selectOption("#read-as", { label: "discord" });
  await page.reload();
  await inspect(page, "175928847299117063");
  await shows(page, "#summary", `${said.layout} discord`, "2016-04-30 11:18:25.796");
  await page.selectOption("#read-as", "");
}

async function shardOfTheIdShown(page, said) {
  await inspect(page, "1001");
  await shows(page, "#summary", "ID 1001", `${said.layout} users`, `${said.shard} 41`);
  assert.equal(await page.locator("#summary :is(.notice, .refused)").count(), 0);

  await page.fill("#id", "1002");
  await page.fill("#shards", "16");
  assert.equal(await words(page, "#summary"), "");

  // The route of the first comes after that of the second.
  let held;
  await page.route(/route.*id=1002/, (route) => void (held = route));
  await page.press("#id", "Enter");
  await eventually(() => assert(held));
  await inspect(page, "1003");
  await shows(page, "#summary", "ID 1003", `${said.shard} 11`);
  await Promise.all([page.waitForEvent("requestfinished", (it) => it.url().includes("1002")), held.continue()]);
  await shows(page, "#summary", "ID 1003", `${said.shard} 11`);
}

async function serials(page, said) {
  const [invoice, receipt] = [await issue("invoices"), await issue("receipts")];
  for (const [serial, name, zone] of [[invoice, "invoices", "America/New_York"], [receipt, "receipts", "UTC"]]) {
    const date = serial.match(/(\d{4})(\d\d)(\d\d)/).slice(1).join("-");
    await inspect(page, serial);
    await shows(page, "#summary", `${said.layout} ${name}`, `${date} ${zone}`);
    assert.doesNotMatch(await words(page, "#summary dl"), /\d\d:\d\d|ago|前/);
  }

  const [digit, date, template] = said.checks;
  const mistyped = (serial) => serial.replace(/\d$/, (last) => (Number(last) + 1) % 10);
  for (const [typed, ...expected] of [
    [mistyped(invoice), digit, "invoices"],
    [mistyped(receipt), digit, "receipts"],
    ["T-20260231-001", date],
    [invoice.replace("INV", "IMV"), template, "at character 2"],
  ]) {
    await inspect(page, typed);
    await shows(page, "#summary .bad", ...expected);
    assert(await page.isHidden("#summary dl"));
  }
}

run(async (open) => {
  for (const [locale, said] of Object.entries(WORDS)) {
    const page = await open({ locale, viewport: { width: 360, height: 740 } });
    await eventually(async () => assert(await page.isVisible("#id")));
    for (const check of [guess, rememberedChoice, presets, shardOfTheIdShown, serials]) await check(page, said);
    await page.close();
  }
});
