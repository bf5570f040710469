"use strict";

const check = require("./arguments");
const { valueOf } = require("./calls");
const { decodedOf } = require("./decoded");
const { NividError, invalid } = require("./error");
const { Generator } = require("./generator");
const { query, read, write } = require("./json");
const { PublicIds } = require("./public-ids");
const { ShardPlan } = require("./shard-plan");

/** @import * as Api from "./api" */

const NAME = "the generator's name";

/** @implements {Api.Nivid} */
class Nivid {
  #session;
  #isClosed = false;
  /**
   * By the name that was asked for, which may be empty, and by their own.
   * @type {Map<string, Api.Generator>}
   */
  #generators = new Map();

  /** @param {import("./native-api").Session} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * @param {string} name
   * @param {Api.WaitOptions} [options]
   */
  async generator(name, options) {
    const signal = options === undefined ? options : check.options(options).signal;
    if (this.#isClosed) throw new NividError("closed", "this Nivid was closed; make another");
    const known = this.#generators.get(name);
    if (known !== undefined) return known;
    const fresh = new Generator(
      await valueOf(this.#session.generator(check.text(name, NAME)), signal),
    );
    const shared = this.#generators.get(fresh.name) ?? fresh;
    this.#generators.set(name, shared).set(shared.name, shared);
    return shared;
  }

  /** @returns {string[]} */
  generatorNames() {
    return query(this.#session, { call: "generator_names" });
  }

  openGenerators() {
    return [...new Set(this.#generators.values())];
  }

  /** @param {Api.Id} id */
  decode(id) {
    return decodedOf(query(this.#session, { call: "decode", id: check.id(id) }));
  }

  /** @param {string} name */
  shards(name) {
    return new ShardPlan(this.#session, check.text(name, NAME));
  }

  /**
   * @param {string} name
   * @param {Api.WaitOptions} [options]
   */
  async publicIds(name, options) {
    const { signal } = check.options(options);
    const request = write({ call: "public_ids", generator: check.text(name, NAME) });
    await valueOf(this.#session.queryInBackground(request), signal);
    return new PublicIds(this.#session, name);
  }

  /**
   * @param {Api.WaitOptions} [options]
   * @returns {Promise<string>}
   */
  async init(options) {
    return this.#command({ call: "init" }, check.options(options).signal);
  }

  /**
   * @param {Api.WaitOptions} [options]
   * @returns {Promise<Api.Status>}
   */
  async status(options) {
    return this.#command({ call: "status" }, check.options(options).signal);
  }

  /**
   * @param {string} name
   * @param {Api.RaiseOptions} options
   * @returns {Promise<Api.Report>}
   */
  async raise(name, options) {
    const given = check.options(options, ["above", "aboveAll", "key", "force", "gone"]);
    const { above, aboveAll } = given;
    if (aboveAll !== undefined && !Array.isArray(aboveAll)) {
      throw invalid("aboveAll is no array; give an array of IDs, or one ID as above");
    }
    const request = {
      call: "raise",
      generator: check.text(name, NAME),
      above: above === undefined ? above : check.id(above),
      above_all: aboveAll?.map(check.id),
      key: check.keyAmong(given),
      force: given.force,
      gone: given.gone,
    };
    return this.#command(request, given.signal);
  }

  /**
   * @param {Api.RecoverOptions} [options]
   * @returns {Promise<Api.Report>}
   */
  async recover(options) {
    const names = ["skip", "nothingLost", "new", "key", "newKeys", "allNew", "gone"];
    const given = check.options(options, names);
    const request = {
      call: "recover",
      skip: given.skip,
      nothing_lost: given.nothingLost,
      new: given.new,
      key: check.keyAmong(given),
      new_keys: given.newKeys,
      all_new: given.allNew,
      gone: given.gone,
    };
    return this.#command(request, given.signal);
  }

  async close() {
    this.#isClosed = true;
    await this.#command({ call: "close" }, undefined);
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /**
   * @param {object} request
   * @param {AbortSignal | undefined} signal
   */
  async #command(request, signal) {
    return read(await valueOf(this.#session.commandInBackground(write(request)), signal));
  }
}

module.exports = { Nivid };
