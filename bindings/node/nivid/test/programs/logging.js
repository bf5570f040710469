"use strict";
// Opens a generator on the default store, which warns, and exits at once. Its argument says where
// the log should go.

const { once } = require("node:events");
const { Worker, isMainThread } = require("node:worker_threads");
const nivid = require("nivid");

const way = isMainThread ? process.argv[2] : "default";

/** @param {string} level */
const printing = (level) => (/** @type {string} */ message) => console.log(level, message);

async function main() {
  const logger = { info: printing("INFO"), warn: printing("WARN"), error: printing("ERROR") };
  if (way !== "default") nivid.setLogger(logger);
  if (way === "unset") nivid.setLogger(undefined);
  if (way === "throwing") logger.warn = () => JSON.parse("");
  if (way === "worker") return once(new Worker(__filename), "exit");
  const ids = await nivid.open();
  await ids.init();
  await ids.generator("snowflake");
  return process.exit();
}

void main();
