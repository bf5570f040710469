"use strict";

const assert = require("node:assert/strict");
const { cpSync, existsSync } = require("node:fs");
const { join } = require("node:path");
const { test } = require("node:test");
const nivid = require("nivid");
const { failure, site } = require("./site");

const COMMAND = join(__dirname, "..", require("nivid/package.json").bin.nivid);

test("a missing store's remedy is spelt for JavaScript", async (t) => {
  const { directory, settings } = await site(t);
  const ids = await nivid.open(settings, { store: join(directory, "none") });
  const remedy = /use ids\.init\(\).*, or run `node_modules\/\.bin\/nivid`/;
  await assert.rejects(ids.generator("users"), failure("not-initialised", remedy));
});

test("a copy of the store is paused until a way on is taken", async (t) => {
  const { directory, settings, ids, next } = await site(t);
  await next("users");
  await ids.close();
  const store = join(directory, "restored");
  cpSync(join(directory, "ids"), store, { recursive: true });
  const restored = await nivid.open(settings, { store });
  const take = async () => (await restored.generator("users")).next();
  await assert.rejects(take, failure("store-went-back", /ids\.recover\(options\)/));
  assert.equal((await restored.recover()).needsAction, true);
  await assert.rejects(restored.recover({ skip: 1, nothingLost: true }), /{ nothingLost: true }/);
  assert.equal((await restored.recover({ skip: 100n })).wasPaused, true);
  assert.equal(await take(), "102");
  await restored.raise("users", { aboveAll: ["7", 5000n] });
  assert.equal(await take(), "5001");
  await restored.close();
});

test("the command creates, raises and recovers a store", async (t) => {
  const { directory, ids, node } = await site(t, "generators.users.kind = 'counter'");
  const run = async (/** @type {string} */ line) =>
    (await node(COMMAND, ...line.split(" "))).stdout;
  assert.equal(await run("init"), `store_id = "${await ids.init()}"\n`);
  await run("raise users --above=41 --config nivid.toml");
  assert.match(await run("status"), /next: 42\n/);
  cpSync(join(directory, "ids"), join(directory, "restored"), { recursive: true });
  await assert.rejects(run("recover --store restored"), { code: 1, stdout: /--skip/ });
  await run("recover --store restored --skip 100");
  assert.match(await run("status --store restored"), /next: 142\n/);
});

test("the command names a mistake, and changes nothing", async (t) => {
  const { directory, node } = await site(t);
  for (const [line, words] of Object.entries({
    "init --stor other": /'--stor'/,
    "init --store other --store more": /twice/,
    "init --store other --force": /takes no --force/,
    "init postgres://app:hunter2@127.0.0.1/app": /^error: only --store takes a URL; see --help\n$/,
    "raise --above 1": /generator's name/,
    "recover --skip=-1": /"-1"/,
    constructor: /no command/,
  })) {
    await assert.rejects(node(COMMAND, ...line.split(" ")), { code: 2, stderr: words });
  }
  assert.ok(!existsSync(join(directory, "other")));
});
