// Retakes docs/operating/console.png. Usage: node picture.cjs PATH_OF_NIVID

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { inspect, launch } = require("./browser.cjs");

const SETTINGS = `
store = "ids"
[generators.orders]
layout = "sharded"
[generators.posts]
layout = "twitter"
[generators.users]
kind = "counter"
`;
const SECONDS = 62;

const directory = fs.mkdtempSync(path.join(os.tmpdir(), "nivid-"));
const servers = [];

/** Starts a server, and gives its URL. */
async function serve() {
  const flags = ["--http", "127.0.0.1:0", "--grpc", "off", "--resp", "off"];
  const server = spawn(path.resolve(process.argv[2]), ["serve", ...flags], { cwd: directory, env: {} });
  servers.push(server);
  let log = "";
  for await (const line of createInterface(server.stderr)) {
    log += `${line}\n`;
    if (line.endsWith("ready")) return `http://${log.match(/127\.0\.0\.1:\d+/)[0]}/`;
  }
  throw new Error(log);
}

async function withExampleNames(route) {
  const response = await route.fetch();
  const number = (pid) => servers.findIndex((server) => String(server.pid) === pid) + 1;
  const body = (await response.text())
    .replace(/"host":"[^"]*","pid":(\d+)/g, (_, pid) => `"host":"ids-${number(pid)}","pid":${pid}`)
    .replaceAll(path.join(fs.realpathSync(directory), "ids"), "/var/lib/nivid");
  await route.fulfill({ response, body });
}

async function take(browser) {
  fs.writeFileSync(path.join(directory, "nivid.toml"), SETTINGS);
  execFileSync(path.resolve(process.argv[2]), ["init"], { cwd: directory, env: {} });
  const url = await serve();
  await serve();
  const viewport = { width: 1100, height: 800 };
  const page = await browser.newPage({ viewport, locale: "en-US", timezoneId: "Asia/Shanghai" });
  await page.route("**/v1/status", withExampleNames);
  await page.goto(url);
  await page.fill("#shards", "4x16");
  await inspect(page, "1050118621198921765");
  await page.getByRole("radio", { name: /^posts/ }).check();
  await page.locator(":focus").blur();

  for (const end = Date.now() + SECONDS * 1000; Date.now() < end; await sleep(50)) {
    const wave = (size, ms) => Math.round(size * (2 + Math.sin(Date.now() / ms)));
    const queries = [`orders?key=7&count=${wave(90, 4000)}`, `posts?count=${wave(700, 9000)}`, "users?count=4"];
    await Promise.all(queries.map(async (query) => (await fetch(`${url}v1/ids/${query}`)).text()));
  }
  const cards = await page.locator("#cards").boundingBox();
  const clip = { x: 0, y: 0, width: viewport.width, height: cards.y + cards.height + 11 };
  const file = path.join(__dirname, "../../../../../docs/operating/console.png");
  await page.screenshot({ path: file, clip, fullPage: true, caret: "initial" });
}

launch().then(async (browser) => {
  try {
    await take(browser);
  } finally {
    await browser.close();
    await Promise.all(servers.map((server) => server.kill() && once(server, "exit")));
    fs.rmSync(directory, { recursive: true });
  }
});
