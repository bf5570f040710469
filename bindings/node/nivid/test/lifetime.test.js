"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { cpSync, readdirSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { test } = require("node:test");
const { Worker } = require("node:worker_threads");
const { failure, site, usedUp } = require("./site");

test("ranges go back at every clean exit, after the program's own listeners", async (t) => {
  const { run, next } = await site(t);
  const taken = [];
  for (const way of ["return", "exit", "exit-while-opening", "throw"]) {
    taken.push(...(await run("exiting.js", way)));
  }
  assert.equal([...taken, await next("users")].join(), "1,2,3,4,5,6,7,8,9");
});

test("a generator outlives its Nivid, and gives back when it is collected", async (t) => {
  assert.deepEqual(await (await site(t)).run("collected.js"), ["1"]);
});

test("workers end in every way, give back, and repeat no ID", async (t) => {
  const { run, ids } = await site(t);
  const taken = await run("threads.js");
  assert.equal(new Set(taken).size, 6 * 20 + 1);
  const holders = (await ids.status()).generators.flatMap((it) => it.holders);
  assert.deepEqual(holders, []);
});

test("a worker's settings see the worker's own variables", async (t) => {
  const { directory, next } = await site(t, "generators.users.kind = 'counter'");
  await next("users");
  const [config, store] = [join(directory, "other.toml"), join(directory, "ids")];
  writeFileSync(config, "store = 'wrong'\ngenerators.users.kind = '${KIND}'");
  const code = `require(${JSON.stringify(require.resolve("nivid"))}).open()
    .then(async (ids) => (await ids.generator("users")).next())
    .then((id) => require("node:worker_threads").parentPort.postMessage(id))`;
  const env = { NIVID_CONFIG: config, NIVID_STORE: store, KIND: "counter" };
  const worker = new Worker(code, { eval: true, env });
  assert.ok(Number(await once(worker, "message")) > 1);
  await worker.terminate();
});

test("a cluster and a child process repeat no ID", async (t) => {
  const taken = await (await site(t)).run("cluster.js");
  assert.equal(new Set(taken).size, 4 * 200);
});

test("close ends the calls that wait, and refuses new ones", async (t) => {
  const { ids } = await site(t);
  const slow = await usedUp(ids);
  const closed = failure("closed", /closed/);
  const waits = [slow.next(), slow.take(3)].map((call) => assert.rejects(call, closed));
  await ids[Symbol.asyncDispose]();
  await Promise.all(waits);
  assert.throws(() => slow.tryNext(), closed);
  await assert.rejects(ids.generator("slow"), closed);
});

test("import and require give one instance, with every declared name", async () => {
  const [imported, required] = [await import("nivid"), require("nivid")];
  // The type makes tsc compare the exports with their declarations.
  /** @type {typeof required} */
  const implemented = require("../lib/index.js");
  for (const [name, value] of Object.entries({ ...implemented, default: required })) {
    assert.equal(Reflect.get(imported, name), value, name);
  }
});

test("another platform is named, with the remedy", async (t) => {
  const { directory, node } = await site(t);
  const copy = join(directory, "node_modules", "nivid");
  cpSync(join(__dirname, ".."), copy, { recursive: true });
  const [own = ""] = readdirSync(join(copy, "platforms"));
  renameSync(join(copy, "platforms", own), join(copy, "platforms", "plan9-mips"));
  await assert.rejects(
    node("-e", "require('nivid')"),
    /\(it has plan9-mips\); run scripts\/package/,
  );
});
