"use strict";

const check = require("./arguments");
const { valueOf } = require("./calls");
const { read, write } = require("./json");

/** @import * as Api from "./api" */

/** @implements {Api.PublicIds} */
class PublicIds {
  #session;
  #generator;

  /**
   * @param {import("./native-api").Session} session
   * @param {string} generator
   */
  constructor(session, generator) {
    this.#session = session;
    this.#generator = generator;
  }

  /**
   * @param {Api.Id} id
   * @param {Api.WaitOptions} [options]
   */
  async encode(id, options) {
    return this.#convert({ call: "encode_public", id: check.id(id) }, options);
  }

  /**
   * @param {string} text
   * @param {Api.WaitOptions} [options]
   */
  async decode(text, options) {
    return this.#convert(
      { call: "decode_public", text: check.text(text, "the public ID") },
      options,
    );
  }

  /**
   * @param {object} request
   * @param {unknown} options
   * @returns {Promise<string>}
   */
  async #convert(request, options) {
    const { signal } = check.options(options);
    const call = this.#session.command(write({ ...request, generator: this.#generator }));
    return read(await valueOf(call, signal));
  }
}

module.exports = { PublicIds };
