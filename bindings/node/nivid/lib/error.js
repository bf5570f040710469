"use strict";

/** @import * as Api from "./api" */

/** @implements {Api.NividError} */
class NividError extends Error {
  /** @type {number | undefined} */
  retryAfterMs;
  /** @type {string | undefined} */
  remedy;
  /** @type {Api.Id[]} */
  taken = [];

  /**
   * @param {Api.ErrorKind} kind
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}
NividError.prototype.name = "NividError";

/** @param {string} message */
function invalid(message) {
  return new NividError("invalid-input", message);
}

/** @param {string} failure The native library's description. */
function errorOf(failure) {
  const { kind, message, remedy, retry_after_us: micros } = JSON.parse(failure);
  const error = new NividError(kind, message);
  error.remedy = remedy ?? undefined;
  // Rounded up, so that a timer does not fire too early.
  error.retryAfterMs = micros === null ? undefined : Math.ceil(micros / 1000);
  return error;
}

/**
 * What to throw in place of what the native library threw.
 * @param {unknown} thrown
 */
function translated(thrown) {
  const { message } = /** @type {Error} */ (thrown);
  return message.startsWith("{") ? errorOf(message) : thrown;
}

module.exports = { NividError, errorOf, invalid, translated };
