"use strict";
// Prints the IDs of a cluster's primary and workers, and of a child process.

const { fork } = require("node:child_process");
const cluster = /** @type {import("node:cluster").Cluster} */ (
  /** @type {unknown} */ (require("node:cluster"))
);
const nivid = require("nivid");

void nivid.open().then(async (ids) => {
  const generators = await Promise.all([ids.generator("users"), ids.generator("orders")]);
  if (process.send === undefined) {
    cluster.fork();
    cluster.fork();
    fork(__filename);
  }
  for (const generator of generators) console.log((await generator.take(100)).join(" "));
  cluster.worker?.disconnect();
});
