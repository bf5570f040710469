// The store fails in the last hour of a day, and a daily serial holds no number of the next.

const assert = require("node:assert/strict");
const { advises, card, issue, please, run, shows, url, words } = require("./browser.cjs");

const daily = card("daily");

async function metric() {
  const metrics = await (await fetch(`${url}metrics`)).text();
  return Number(metrics.match(/^nivid_reserved_for_seconds\{generator="daily".* (\S+)$/m)[1]);
}

run(async (open) => {
  const [english, chinese] = [await open(), await open({ locale: "zh-CN" })];
  assert.match(await issue("daily"), /^20300101-/);
  await shows(english, daily, "Runs out in this period Not at this rate", /Period ends in \d\d minutes/);
  await shows(chinese, daily, "按当前速率不会耗尽", /本周期结束 \d\d分钟后/);
  assert.doesNotMatch(await words(english, daily), /year/);

  await shows(english, card("idle"), "without the store No: reserves when called");
  await shows(chinese, card("idle"), "调用时才预留");
  await shows(english, "#state", "No alarms");

  await please("stop the store");
  await shows(english, "#alarms", /Cannot issue without waiting [^.]*idle/);
  await please("set the clock to 23:59:00");
  await shows(english, daily, /Period ends in \d+ seconds/, /without the store \d+ seconds?/);
  assert((await metric()) <= 60);

  await please("set the clock to 24:00:01");
  await shows(english, daily, "without the store 0 seconds");
  await shows(chinese, daily, "脱离存储可运行 0秒");
  assert.equal(await metric(), 0);
  await assert.rejects(issue("daily"), /503/);
  await advises(english, "Cannot issue", "Bring the store back");
  await advises(chinese, "无法立即发号", "请恢复存储");

  await please("start the store");
  // Only the test's own steps of the clock are left.
  await shows(english, "#state", /^1 alarm$/);
  await advises(english, "The clock has stepped", "IDs stay unique");
  assert.match(await issue("daily"), /^20300102-/);
});
