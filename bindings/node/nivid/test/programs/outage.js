"use strict";
// Prints "open". The store hangs from when stdin ends, and the program then prints "done".

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { setTimeout } = require("node:timers/promises");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
const nivid = require("nivid");

async function main() {
  const ids = await nivid.open();
  const [users, tickets] = await Promise.all([ids.generator("users"), ids.generator("tickets")]);
  await users.next();
  if (!isMainThread) {
    parentPort?.on("message", () => void users.take(1_000_000)).postMessage("open");
    return;
  }
  const worker = new Worker(__filename);
  await once(worker, "message");
  console.log("open");
  await once(process.stdin.resume(), "end");
  worker.postMessage("take");

  // If each key waited out a time-out of its own, this would outlast the test.
  const calls = Array.from({ length: 20_000 }, (_, key) => tickets.next(key).catch((it) => it));
  assert.equal(await Promise.race([...calls, setTimeout(1, "turning")]), "turning");
  for (const error of await Promise.all(calls)) {
    assert.ok(error.kind === "store-unavailable" && error.retryAfterMs > 0, error);
  }
  const signal = AbortSignal.timeout(100);
  await assert.rejects(users.take(1_000_000, { signal }), { name: "TimeoutError" });
  await worker.terminate();
  console.log("done");
}

void main();
