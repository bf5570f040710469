"use strict";

const check = require("./arguments");
const { decodedOf } = require("./decoded");
const { NividError, translated } = require("./error");
const { query } = require("./json");
const { Line, SLICE } = require("./line");

/** @import * as Api from "./api" */
/** @import { Attempt, Forms, Issuer } from "./native-api" */

/** @implements {Api.Generator} */
class Generator {
  #issuer;
  #line;

  /** @param {Issuer} issuer */
  constructor(issuer) {
    this.#issuer = issuer;
    this.#line = new Line(issuer);
    /** @type {Api.Generator} */
    const about = query(issuer, { call: "describe" });
    this.name = about.name;
    this.kind = about.kind;
    this.isInteger = about.isInteger;
    this.needsKey = about.needsKey;
    this.repeatsAcrossKeys = about.repeatsAcrossKeys;
  }

  /** @param {Api.Key} [key] */
  tryNext(key) {
    return attempt(this.#issuer.tryText, check.optionalKey(key));
  }

  /** @param {Api.Key} [key] */
  tryNextBigInt(key) {
    return attempt(this.#issuer.tryInteger, check.optionalKey(key));
  }

  /**
   * @param {Api.Key | Api.WaitOptions} [key]
   * @param {Api.WaitOptions} [options]
   */
  async next(key, options) {
    return this.#one("text", this.#issuer.tryText, check.keyAndSignal(key, options));
  }

  /**
   * @param {Api.Key | Api.WaitOptions} [key]
   * @param {Api.WaitOptions} [options]
   */
  async nextBigInt(key, options) {
    return this.#one("integer", this.#issuer.tryInteger, check.keyAndSignal(key, options));
  }

  /** @param {Api.WaitOptions} [options] */
  async nextUuid(options) {
    return this.#one("uuid", this.#issuer.tryUuid, check.keyAndSignal(undefined, options));
  }

  /**
   * @param {number} count
   * @param {Api.Key | Api.WaitOptions} [key]
   * @param {Api.WaitOptions} [options]
   */
  async take(count, key, options) {
    return this.#many("text", check.count(count), check.keyAndSignal(key, options));
  }

  /**
   * @param {number} count
   * @param {Api.Key | Api.WaitOptions} [key]
   * @param {Api.WaitOptions} [options]
   */
  async takeBigInts(count, key, options) {
    return this.#many("integer", check.count(count), check.keyAndSignal(key, options));
  }

  /** @param {Api.Id} id */
  decode(id) {
    return decodedOf(query(this.#issuer, { call: "decode", id: check.id(id) }));
  }

  /**
   * @param {Api.Time} time
   * @param {Readonly<Record<string, number | bigint>>} [fields]
   * @returns {string}
   */
  make(time, fields) {
    return query(this.#issuer, { call: "make", unix_ms: check.unixMs(time), fields });
  }

  /**
   * @param {Api.Time} from
   * @param {Api.Time} to
   * @returns {Api.IdRange}
   */
  range(from, to) {
    const span = { from_unix_ms: check.unixMs(from), to_unix_ms: check.unixMs(to) };
    const [first, last] = query(this.#issuer, { call: "range", ...span });
    return { first, last };
  }

  /** @returns {Api.Health | null} */
  health() {
    return query(this.#issuer, { call: "health" });
  }

  /**
   * @template {keyof Forms} F
   * @param {F} form
   * @param {Attempt<Forms[F]>} call
   * @param {ReturnType<typeof check.keyAndSignal>} request
   * @returns {Forms[F] | Promise<Forms[F]>}
   */
  #one(form, call, { key, signal }) {
    try {
      const id = this.#line.has(key) ? undefined : attempt(call, key);
      if (id !== undefined) return id;
    } catch {
      // The call in the line waits the failure out, or tells of it.
    }
    return this.#line.join(form, 1, key, signal).then(([id]) => /** @type {Forms[F]} */ (id));
  }

  /**
   * @template {keyof Forms} F
   * @param {F} form
   * @param {number} count
   * @param {ReturnType<typeof check.keyAndSignal>} request
   */
  async #many(form, count, { key, signal }) {
    /** @type {Forms[F][]} */
    const ids = [];
    try {
      do {
        ids.push(
          ...(await this.#line.join(form, Math.min(count - ids.length, SLICE), key, signal)),
        );
      } while (ids.length < count);
      return ids;
    } catch (error) {
      if (error instanceof NividError) error.taken = [...ids, ...error.taken];
      throw error;
    }
  }
}

/**
 * @template T
 * @param {Attempt<T>} call
 * @param {string | undefined} key
 */
function attempt(call, key) {
  try {
    return key === undefined ? call() : call(key);
  } catch (thrown) {
    throw translated(thrown);
  }
}

module.exports = { Generator };
