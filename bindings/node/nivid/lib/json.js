"use strict";
// The text that requests and answers cross to the native library in. No integer is rounded.

const { isDate } = require("node:util").types;
const { invalid, translated } = require("./error");

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAX_DEPTH = 16;

/**
 * A message names a value's place and never the value, which may be a password.
 * @param {unknown} value
 * @param {boolean} [keepsEmpty] Members that are undefined or null are written, and not left out.
 * @param {string[]} [path]
 * @returns {string}
 */
function write(value, keepsEmpty = false, path = []) {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
  const refusal = (/** @type {string} */ why) => invalid(`${path.join(".")} ${why}`);
  if (typeof value === "number") {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return JSON.stringify(value);
    throw refusal("is a number that may have been rounded, or is none; give a bigint");
  }
  if (isDate(value) && !Number.isNaN(value.getTime())) return JSON.stringify(value);
  if (path.length > MAX_DEPTH) throw refusal("is nested too deeply; does it contain itself?");
  if (Array.isArray(value)) {
    return `[${Array.from(value, (it) => write(it, keepsEmpty, [...path, "[]"]))}]`;
  }
  if (!isRecord(value)) {
    throw refusal("is no string, number, bigint, boolean, valid Date, array or plain object");
  }
  const members = Object.entries(value).flatMap(([key, it]) => {
    const name = JSON.stringify(key);
    if (it === undefined || it === null) return keepsEmpty ? [`${name}:null`] : [];
    return [`${name}:${write(it, keepsEmpty, [...path, key])}`];
  });
  return `{${members}}`;
}

/**
 * A Map or a Promise is none: it would pass for an empty object.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isRecord(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/**
 * Members get names in camel case, and an integer that a number cannot hold becomes a string.
 * @param {string} answer
 * @returns {any}
 */
function read(answer) {
  const exact = answer.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
  return JSON.parse(exact, (name, value) => {
    // The names of an ID's fields are the user's own.
    if (name === "fields" || !isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, it]) => [camelCase(key), it]));
  });
}

/** @param {string} name */
function camelCase(name) {
  return name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
}

/**
 * Makes a call that answers at once.
 * @param {{ query(request: string): string }} target
 * @param {object} request
 */
function query(target, request) {
  const text = write(request);
  try {
    return read(target.query(text));
  } catch (thrown) {
    throw translated(thrown);
  }
}

module.exports = { isRecord, query, read, write };
