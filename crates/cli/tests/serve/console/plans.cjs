// The database and table of a generator's plan, in both languages on a phone.

const assert = require("node:assert/strict");
const { card, inspect, issue, please, run, shows, words } = require("./browser.cjs");

/** 2026-01-31 16:00 UTC, which is February in the plan's zone. */
const LOG = "019c14c8-5800-7000-8000-000000000000";
const WORDS = {
  "en-US": {
    order: "Shard 9 database shop_1, table orders_2",
    counted: "Shard 41 database 1, table 10",
    byPlan: "by the generator's plan",
    byCount: "by the count above",
    usePlan: "Use the plan",
    disagree: "The readings disagree",
    giveCount: "Enter the number of shards",
    choose: "choose its generator",
    cards: ["Shard plan 4x8 Interleaved", "Shard plan Tables by time"],
  },
  "zh-CN": {
    order: "分片 9 库 shop_1，表 orders_2",
    counted: "分片 41 库 1，表 10",
    byPlan: "按发号器的分片方案",
    byCount: "按上方的分片数",
    usePlan: "改用分片方案",
    disagree: "结果不一致",
    giveCount: "请在上方输入分片数",
    choose: "选择它的发号器",
    cards: ["分片方案 4x8 交错分布", "分片方案 按时间分表"],
  },
};

async function inspectAs(page, generator, id) {
  await page.fill("#id", "");
  await page.selectOption("#read-as", generator);
  await inspect(page, id);
}

async function cards(page, said) {
  await shows(page, card("orders"), said.cards[0]);
  await shows(page, card("logs"), said.cards[1]);
  assert.doesNotMatch(await words(page, card("events")), /Shard plan|分片方案/);
}

async function nothingTyped(page, said) {
  await inspect(page, await issue("orders", "key=1001"));
  await shows(page, "#summary", said.disagree);
  assert.doesNotMatch(await words(page, "#summary"), /shop_/);
  await page.getByRole("radio", { name: /^orders/ }).check();
  await shows(page, "#summary", said.order, said.byPlan);
}

async function rememberedCount(page, said) {
  await page.fill("#shards", "4x16");
  await page.reload();
  await inspectAs(page, "orders", await issue("orders", "key=1001"));
  await shows(page, "#summary", said.counted);
  await shows(page, "#overridden", "4x16");
  assert.doesNotMatch(await words(page, "#summary"), /shop_/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  await page.getByRole("button", { name: said.usePlan }).click();
  await shows(page, "#summary", said.order, said.byPlan);
  await page.reload();
  assert.equal(await page.inputValue("#shards"), "");
}

async function otherGenerators(page, said) {
  await inspectAs(page, "orders", "1001");
  await shows(page, "#summary .refused", "the ID 1001 is from before the layout");

  // The box belongs to a typed count, and this plan is not interleaved.
  await page.check("#interleave");
  await inspectAs(page, "users", "1001");
  await shows(page, "#summary", "users_09", said.byPlan);

  await inspectAs(page, "events", await issue("events"));
  await shows(page, "#summary", said.giveCount);
  await page.fill("#shards", "16");
  await shows(page, "#summary", said.byCount);

  // A count cannot place a UUID, so it leaves the plan in force.
  await inspectAs(page, "logs", LOG);
  await shows(page, "#summary", "log_202602", said.byPlan);
  await page.fill("#shards", "");
  await inspectAs(page, "", LOG);
  await shows(page, "#summary", "2026-01-31 16:00", said.choose);
}

run(async (open) => {
  for (const [locale, said] of Object.entries(WORDS)) {
    const page = await open({ locale, viewport: { width: 360, height: 740 } });
    for (const check of [cards, nothingTyped, rememberedCount, otherGenerators]) await check(page, said);
    await page.close();
  }

  const page = await open();
  await please("double the tables");
  await shows(page, card("orders"), "Shard plan 4x16");
  await inspectAs(page, "orders", await issue("orders", "key=1001"));
  await shows(page, "#summary", "Shard 41 database shop_1, table orders_10");
});
