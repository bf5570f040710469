const { advises, card, please, run, shows, traffic } = require("./browser.cjs");

run(async (open) => {
  const page = await open();
  const chinese = await open({ locale: "zh-CN" });
  await shows(page, card("orders"), "this server");
  await shows(page, "#state", "No alarms");

  await please("stop the store");
  await shows(page, "#alarms", "Cannot issue without waiting orders");
  await advises(page, "Cannot issue without waiting", "Bring the store back", "Do not restart");
  await advises(page, "status cannot be read", "Bring the store back");
  await advises(page, "not ready", "Send clients to another server");
  await advises(chinese, "无法立即发号", "请恢复存储");
  await shows(page, card("orders"), "without the store 0 seconds");
  await shows(page, "#store", "out of date");
  // Rates go on, also in a page that has never seen the store.
  await page.reload();
  const stop = traffic("uuid7");
  await shows(page, `${card("uuid7")} .rate`, /^[1-9]/);
  stop();
  await shows(page, `${card("uuid7")} .rate`, /^0 /);
  await please("start the store");
  await shows(page, card("orders"), "this server");
  await shows(page, "#state", "No alarms");

  await please("stop the server");
  await shows(page, "#state", "Unreachable");
  await shows(page, "#unreachable", "out of date");
  await please("start the server");
  await shows(page, "#state", "No alarms");
  await page.waitForSelector("#unreachable", { state: "hidden" });

  await please("step the clock");
  await shows(page, "#alarms", "The clock has stepped orders ×");
  await advises(page, "The clock has stepped", "NTP");
  await advises(chinese, "时钟发生过跳变", "关闭其中一个");
  await please("make the store volatile");
  await advises(page, "Needs attention", "Change the store's setting");
  await advises(chinese, "需要处理", "请修改下方指出的存储配置");
  await please("empty the store");
  await shows(page, "#alarms", "The store has lost writes since this server started orders ×");
  await advises(chinese, "存储曾丢失写入", "nivid recover");
  await shows(page, "#state", /\d alarms/);
});
