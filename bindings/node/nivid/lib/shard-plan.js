"use strict";

const check = require("./arguments");
const { query } = require("./json");

/** @import * as Api from "./api" */

/** @implements {Api.ShardPlan} */
class ShardPlan {
  #ask;

  /**
   * @param {import("./native-api").Session} session
   * @param {string} generator
   */
  constructor(session, generator) {
    query(session, { call: "shards", generator });
    this.#ask = (/** @type {unknown} */ of) => query(session, { call: "route", generator, of });
  }

  /** @param {Api.Id} id */
  route(id) {
    return destinationOf(this.#ask({ id: check.id(id) }));
  }

  /** @param {Api.Key} key */
  routeKey(key) {
    return destinationOf(this.#ask({ key: check.key(key) }));
  }

  /**
   * @param {Api.Time} from
   * @param {Api.Time} to
   */
  between(from, to) {
    return Array.from(this.#ask({ between: [from, to].map(check.unixMs) }), destinationOf);
  }

  all() {
    return Array.from(this.#ask("all"), destinationOf);
  }
}

/**
 * @param {any} answer
 * @returns {Api.Destination}
 */
function destinationOf({ shard = null, database = null, table = null, databaseName, tableName }) {
  return {
    database: databaseName ?? null,
    table: String(tableName ?? table ?? shard ?? 0),
    shard,
    databaseNumber: database,
    tableNumber: table,
  };
}

module.exports = { ShardPlan };
