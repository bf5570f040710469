const assert = require("node:assert/strict");
const { card, issue, run, shows, words } = require("./browser.cjs");

run(async (open) => {
  const page = await open();
  await shows(page, card("bills"), "B-{key}-{seq:4} · a count for each key", "Open keys 0");
  await issue("bills", "key=other");
  await page.fill("#key", "<b>t42");
  await page.click("#issue");
  await shows(page, "#samples", "B-<b>t42-0001", "B-<b>t42-0003");
  await shows(page, card("bills"), "Open keys 2", "Only open keys");
  assert.doesNotMatch(await words(page, card("bills")), /Runs out|in hand|Not yet reserved/);
  assert.equal(await words(page, "#alarms"), "");
  await page.click("#samples button");
  await shows(page, "#summary", "Layout bills");
  assert.equal(await page.locator("main b").count(), 0);

  const chinese = await open({ locale: "zh-CN" });
  await shows(chinese, card("bills"), "每个键单独计数", "已打开的键 2");
});
