"use strict";
// Worker threads that end in every way, some with calls pending. It prints the IDs that they took.
// The main thread loads the library only when all of them have gone.

const { once } = require("node:events");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

async function work() {
  const ids = await require("nivid").open();
  const [users, orders] = await Promise.all([ids.generator("users"), ids.generator("orders")]);
  const taken = [...(await users.take(10)), ...(await orders.take(10))];
  if (workerData !== "return") {
    const payments = await ids.generator("payments");
    for (let key = 0; key < 100; key++) void payments.take(100_000, key);
    void ids.generator("tickets");
    void ids.status();
  }
  parentPort?.postMessage(taken);
  if (workerData === "exit") process.exit();
}

/** @param {string} way */
async function runWorker(way) {
  const worker = new Worker(__filename, { workerData: way });
  const ended = once(worker, "exit");
  console.log((await once(worker, "message")).flat().join(" "));
  if (way === "terminate") await worker.terminate();
  if (way !== "stay") await ended;
}

async function main() {
  await runWorker("terminate");
  await Promise.all(["return", "exit", "terminate", "terminate"].map(runWorker));
  const ids = await require("nivid").open();
  console.log(await (await ids.generator("users")).next());
  await runWorker("stay");
  process.exit();
}

void (isMainThread ? main() : work());
