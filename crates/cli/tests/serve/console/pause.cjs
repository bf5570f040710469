const { advises, please, run, shows } = require("./browser.cjs");

run(async (open) => {
  const [english, chinese] = [await open(), await open({ locale: "zh-CN" })];
  await advises(english, "The store is paused", "run nivid recover");
  await advises(chinese, "已暂停", "请运行 nivid recover");
  await advises(english, "Cannot open", "run nivid recover");
  await shows(chinese, "#alarms", "无法打开 users");

  await please("recover");
  await shows(english, "#state", "No alarms");

  await please("reload bad settings");
  await advises(english, "reload was refused", "correct the file");
  await advises(chinese, "重新加载配置被拒绝", "改正配置文件");
  await please("reload good settings");
  await shows(english, "#state", "No alarms");

  await please("copy");
  await shows(english, "#alarms", "The store has moved", "restart this server", "elsewhere");
  await shows(chinese, "#alarms", "存储已迁移", "重启本服务器");
});
