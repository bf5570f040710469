const assert = require("node:assert/strict");
const { eventually, inspect, run, shows } = require("./browser.cjs");

const TWEET = "1050118621198921728";

/** The strip has every bit of `value`, in order. */
const hasBits = (page, value, width) =>
  eventually(async () => {
    const runs = await page.locator(".strip code").allInnerTexts();
    assert.equal(runs.join(""), BigInt(value).toString(2).padStart(width, "0"));
  });

async function guesses(page) {
  await inspect(page, TWEET);
  await shows(page, "#summary", `ID ${TWEET}`, "Layout orders twitter");
  await shows(page, "#summary", "UTC 2018-10-10 20:19:24.211", "2018-10-11 04:19:24.211 Asia/Shanghai");
  await shows(page, ".legend", "unused 63 0", "datacenter 21–17 10", "worker 16–12 27");
  await hasBits(page, TWEET, 64);

  await page.getByRole("radio", { name: /^snowflake/ }).check();
  await shows(page, ".legend", "node 21–12 347");
  await page.getByRole("radio", { name: /^discord/ }).check();
  await shows(page, "#summary", "Layout discord", "UTC 2022-12-07");
  await shows(page, ".legend", "time 63–22");
}

async function shards(page) {
  await page.fill("#shards", "4x16");
  await page.press("#shards", "Enter");
  await shows(page, "#summary", "Layout discord", "Shard 0 database 0, table 0");
  // The low bits of this one are lost in a JavaScript number.
  await inspect(page, "1050118621198921765");
  await shows(page, "#summary", "Shard 37 database 2, table 5");
  await page.check("#interleave");
  await shows(page, "#summary", "Shard 37 database 1, table 9");
  await page.uncheck("#interleave");

  await page.fill("#shards", "10");
  await page.selectOption("#read-as", "payments");
  await shows(page, "#summary", "with 10 shards an ID and its key would disagree");
  await page.selectOption("#read-as", "users");
  await shows(page, "#summary", "Layout users counter", "Shard 5");
  assert.equal(await page.locator("#summary .notice").count(), 0);
  await page.fill("#shards", "");
  await page.selectOption("#read-as", "");
}

async function encodingsAndFlags(page) {
  for (const [typed, encoding] of [["1bd893690fc07000", "hex"], ["1QP4KD47W0W00", "base32"]]) {
    await inspect(page, typed);
    await shows(page, "#summary", `ID 2006515713438674944 read from ${encoding}`);
  }
  await inspect(page, "1050118621198921700");
  await shows(page, "#summary", "rounded by JavaScript");
  await inspect(page, "7");
  await shows(page, "#summary", "Layout users counter", "Number 7");
  await inspect(page, "-1");
  await shows(page, "#summary", "No known layout");
  await inspect(page, "1.05012E+18");
  await shows(page, "#summary", "scientific notation");
  await inspect(page, "a<img src=x>b");
  await shows(page, "#summary", "<img src=x>");
  assert.equal(await page.locator("#result img, .strip").count(), 0);

  await page.selectOption("#read-as", "orders");
  await inspect(page, "-1");
  await shows(page, "#summary", "ID 18446744073709551615", "Bit 63 is set", "in the future");
  await hasBits(page, 2n ** 64n - 1n, 64);
}

async function wideFields(page) {
  await page.selectOption("#read-as", { label: "Another layout…" });
  await page.fill("#layout", "time:2,constructor:62");
  await page.fill("#epoch", "2020-01-01");
  await inspect(page, "9223372036854775807");
  await shows(page, ".legend", "constructor 61–0 4611686018427387903");
  // A time beyond what Date holds.
  await page.fill("#layout", "time:50");
  await page.fill("#tick", "1s");
  await inspect(page, "1125899906842623");
  await shows(page, ".legend", "time 49–0 1125899906842623");
  await page.selectOption("#read-as", "");
}

async function otherKinds(page) {
  await inspect(page, "{017F22E2-79B0-7CC3-98C4-DC0C0C07398F}");
  await shows(page, "#reading", "UTC 2022-02-22 19:22:22.000", "time 127–80 1645557742000");
  await hasBits(page, "0x017F22E279B07CC398C4DC0C0C07398F", 128);
  await inspect(page, "919108f7-52d1-4320-9bac-f847db4148a8");
  await shows(page, "#reading", "holds no time", "version 79–76 4");
  await inspect(page, "01ARYZ6S41TSV4RRFFQ69G5FAV");
  await shows(page, "#reading", "2016-07-30 22:36:16.385", "random 79–0 d6764c61efb99302bd5b");
  await inspect(page, 'ObjectId("507c7f79bcf86cd7994f6c0e")');
  await shows(page, "#reading", "2012-10-15 21:26:17.000", "counter 23–0 5205006");
  await hasBits(page, "0x507c7f79bcf86cd7994f6c0e", 96);
  await inspect(page, "<b>T/20240229?0042#</b>");
  await shows(page, "#reading", "ID <b>T/20240229?0042#</b>", "tickets", "2024-02-29", "Number 42");
}

run(async (open) => {
  const page = await open();
  for (const check of [guesses, shards, encodingsAndFlags, wideFields, otherKinds]) await check(page);
});
