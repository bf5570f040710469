const assert = require("node:assert/strict");
const { once } = require("node:events");
const http = require("node:http");
const { card, inspect, please, run, shows, url, words } = require("./browser.cjs");

/** Serves the server under /ids/, and notes each path that it is asked for. */
async function prefixProxy(paths) {
  const proxy = http.createServer((request, response) => {
    paths.push(request.url);
    const { method, headers } = request;
    const onward = http.request(url + request.url.slice("/ids/".length), { method, headers });
    onward.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}/ids/`;
}

run(async (open) => {
  const paths = [];
  const page = await open({ address: await prefixProxy(paths) });
  const offer = async (token) => {
    await page.fill("#token", token);
    await page.press("#token", "Enter");
  };
  const stored = () => page.evaluate(() => [sessionStorage.length, localStorage.length, document.cookie]);

  await shows(page, "#token-form", "needs a token");
  assert(await page.isHidden("#content"));
  await offer("错的-secret");
  await shows(page, "#token-problem", "does not know");
  assert.deepEqual(await stored(), [0, 0, ""]);
  await offer("scraper-secret");
  await shows(page, "#token-problem", "may only read metrics. Enter one");

  await offer("ops-secret");
  await shows(page, card("payments"), "this server");
  await page.reload();
  await shows(page, card("payments"), "this server");
  assert(await page.isHidden("#restricted"));
  assert.deepEqual(await stored(), [1, 0, ""]);

  await page.selectOption("#sample-generator", "tickets");
  await page.click("#issue");
  await page.click("#samples button");
  await shows(page, "#summary", "Layout tickets");
  await page.selectOption("#read-as", "users");

  await please("revoke the token of ops");
  await shows(page, "#token-problem", "does not know");
  assert.doesNotMatch(await page.textContent("body"), /payments|users|tickets|T\//);
  assert.equal(await page.inputValue("#id"), "");
  assert.deepEqual(await stored(), [0, 0, ""]);
  await offer("shop-secret");
  await shows(page, "#restricted", "only the generators");
  await shows(page, card("orders"), "this server");
  await inspect(page, "1050118621198921728");
  await shows(page, "#summary", "Layout orders");
  assert.doesNotMatch(await words(page, "body"), /payments|users|tickets/);

  await page.click("#forget");
  await shows(page, "#token-form", "needs a token");
  assert.deepEqual(await stored(), [0, 0, ""]);
  assert.doesNotMatch(paths.join(), /secret/);
});
