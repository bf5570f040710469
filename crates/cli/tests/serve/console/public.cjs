const assert = require("node:assert/strict");
const { run, shows } = require("./browser.cjs");

const TWEET = "1050118621198921728";
const PUBLIC = process.argv[3];

async function convert(page, generator, typed) {
  await page.selectOption("#public-generator", generator);
  await page.fill("#public-id", typed);
  assert.equal(await page.innerText("#public-result"), "");
  await page.press("#public-id", "Enter");
}

run(async (open) => {
  const page = await open();
  await convert(page, "orders", TWEET);
  await shows(page, "#public-result", `Public ID ${PUBLIC}`, `ID ${TWEET}`);
  assert.deepEqual(await page.locator("#public-generator option").allInnerTexts(), ["orders", "payments", "users"]);

  await convert(page, "orders", PUBLIC.toLowerCase());
  await shows(page, "#public-result", `Public ID ${PUBLIC}`, `ID ${TWEET}`);
  await page.click("#public-result button");
  await shows(page, "#summary", "Layout orders", "UTC 2018-10-10 20:19:24.211");

  await convert(page, "orders", PUBLIC.slice(0, -1) + (PUBLIC.endsWith("2") ? "3" : "2"));
  await shows(page, "#public-result", "fails the check");
  await convert(page, "orders", "<b>bold</b>");
  await shows(page, "#public-result", "not a public ID");
  await convert(page, "users", PUBLIC);
  await shows(page, "#public-result", "users has no public IDs yet");

  const chinese = await open({ locale: "zh-CN" });
  await convert(chinese, "orders", PUBLIC);
  await shows(chinese, "#public-form", "转换", `公开 ID ${PUBLIC}`, `ID ${TWEET}`);
});
