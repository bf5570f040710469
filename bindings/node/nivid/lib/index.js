"use strict";
// `import` loads this file too, so that a program has one instance however it loads the package.

const { fileURLToPath } = require("node:url");
const check = require("./arguments");
const { valueOf } = require("./calls");
const { NividError, invalid } = require("./error");
const { isRecord, write } = require("./json");
const { setLogger, startLog } = require("./logs");
const { native } = require("./native");
const { Nivid } = require("./nivid");

/** @import * as Api from "./api" */

/** @type {typeof Api.open} */
const open = async (path, options) => {
  const { store, signal } = check.options(options, ["store"]);
  const file = path instanceof URL && path.protocol === "file:" ? fileURLToPath(path) : path;
  const config = file === undefined ? file : check.text(file, "the settings file's path");
  return openFrom({ find: { config, store } }, signal);
};

/** @type {typeof Api.fromText} */
const fromText = async (toml, options) =>
  openFrom({ text: check.text(toml, "the settings' text") }, check.options(options).signal);

/** @type {typeof Api.fromValues} */
const fromValues = async (settings, options) =>
  openFrom({ values: checked(settings) }, check.options(options).signal);

/** @type {typeof Api.fromProperties} */
const fromProperties = async (settings, options) =>
  openFrom({ properties: checked(settings) }, check.options(options).signal);

/** @param {unknown} settings */
function checked(settings) {
  if (!isRecord(settings)) throw invalid("give the settings as an object with the file's keys");
  return settings;
}

/**
 * @param {object} origin
 * @param {AbortSignal | undefined} signal
 */
async function openFrom(origin, signal) {
  // In a worker or under Jest, `process.env` is a copy that the native library would not see.
  const variables = Object.entries(process.env).filter(([, value]) => typeof value === "string");
  const call = native.open(write(origin, true), Object.fromEntries(variables));
  startLog();
  return new Nivid(await valueOf(call, signal));
}

// Node finds the names for `import` in this one plain object.
module.exports = { NividError, fromProperties, fromText, fromValues, open, setLogger };
