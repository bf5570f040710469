"use strict";
// Checks what only JavaScript can get wrong about an argument. The rules about IDs are Nivid's.

const { isDate } = require("node:util").types;
const { invalid } = require("./error");
const { isRecord } = require("./json");

const MAX_COUNT = 1_000_000;

/**
 * Of a string or an object only its type, since it may hold a password.
 * @param {unknown} value
 */
function shown(value) {
  if (typeof value === "number") return `the number ${value}`;
  if (value === undefined || value === null) return String(value);
  return value instanceof Promise ? "a Promise, without await" : `of the type ${typeof value}`;
}

/**
 * @param {unknown} value
 * @param {string} what
 */
function text(value, what) {
  if (typeof value !== "string") throw invalid(`${what} is ${shown(value)}; give a string`);
  // Node would turn each such half into U+FFFD, and so make one key of several.
  if (value.isWellFormed()) return value;
  throw invalid(
    `${what} has half of a surrogate pair, which is no Unicode text; was it cut in the middle ` +
      "of a character?",
  );
}

/** @param {unknown} value */
function id(value) {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "string") return text(value, "the ID");
  const danger = typeof value === "number" ? ", and numbers round large IDs" : "";
  throw invalid(
    `the ID is ${shown(value)}${danger}; keep it as a string or a bigint from where it is read`,
  );
}

/** @param {unknown} value */
function key(value) {
  if (typeof value === "string") return text(value, "the key");
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  throw invalid(`the key is ${shown(value)}; give a string, a bigint or a safe integer`);
}

/** @param {unknown} value */
function optionalKey(value) {
  return value === undefined ? undefined : key(value);
}

/**
 * Without a key, a raise or a recovery is about every key. A stray `undefined` must not mean that.
 * @param {Record<string, unknown>} options
 */
function keyAmong(options) {
  return "key" in options ? key(options.key) : undefined;
}

/** @param {unknown} value */
function count(value) {
  if (typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= MAX_COUNT) {
    return value;
  }
  throw invalid(`the count is ${shown(value)}; give a whole number from 0 to ${MAX_COUNT}`);
}

/** @param {unknown} value */
function unixMs(value) {
  const ms = isDate(value) ? value.getTime() : value;
  if (Number.isSafeInteger(ms)) return ms;
  throw invalid(`the time is ${shown(ms)}; give a valid Date, or whole Unix milliseconds`);
}

/**
 * A misspelt option is refused, since leaving out a `key` or a `signal` changes what a call does.
 * @param {unknown} value
 * @param {string[]} [names] Those beside `signal`.
 * @returns {Record<string, unknown> & import("./api").WaitOptions}
 */
function options(value = {}, names = []) {
  const known = [...names, "signal"];
  const remedy = `give an object with any of: ${known.join(", ")}`;
  if (!isRecord(value)) throw invalid(`the options are ${shown(value)}; ${remedy}`);
  const unknown = Object.keys(value).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw invalid(`there is no option ${JSON.stringify(unknown)}; ${remedy}`);
  }
  const signal = /** @type {AbortSignal | undefined} */ (value.signal);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw invalid(`the signal is ${shown(signal)}; give an AbortSignal`);
  }
  if (signal?.aborted) throw signal.reason;
  return value;
}

/**
 * Without a key, the options may stand in its place.
 * @param {unknown} first
 * @param {unknown} second
 */
function keyAndSignal(first, second) {
  const [given, rest] =
    isRecord(first) && second === undefined ? [undefined, first] : [first, second];
  return { key: optionalKey(given), signal: rest === undefined ? rest : options(rest).signal };
}

module.exports = { count, id, key, keyAmong, keyAndSignal, optionalKey, options, text, unixMs };
