// The shard of an ID, if its readings agree on one.

/** @import { Answer } from "./answer.js" */
/** @import { Child } from "./dom.js" */
/** @import { Reading, Routed } from "./replies.js" */
import * as api from "./api.js";
import { shards } from "./choices.js";
import { aside, element } from "./dom.js";
import { reason } from "./format.js";
import { text } from "./language.js";

/** Each costs a request. With more, the user has to choose. */
const MOST_READINGS = 24;

/** @param {Reading} reading */
const isInteger = ({ layout, bits }) =>
  layout === "counter" || bits.reduce((sum, run) => sum + run.binary.length, 0) === 64;

/**
 * @param {Answer} answer
 * @param {Reading[]} readings Those that may be right.
 * @returns {Promise<Child[]>}
 */
export async function findShard({ choice }, readings) {
  const query = shards();
  if (!readings.some(isInteger)) return [hint(text.noShard)];
  if (!query.shards) return [hint(text.giveShards)];
  if (readings.length > MOST_READINGS) return [hint(text.shardsDisagree)];

  const isNamed = Object.values(choice).some(Boolean);
  const places = await Promise.all(
    readings.map(({ id, generator, layout }) => {
      const subject = generator ? { generator } : isNamed ? choice : { layout };
      return api.route({ ...subject, ...query, id }).then(place, refusal);
    }),
  );
  const agree = places.every((each) => each.textContent === places[0]?.textContent);
  return [agree ? places[0] : hint(text.shardsDisagree)];
}

/** @param {Routed} routed */
function place({ shard, database, table }) {
  const within = database && table && aside(text.place(database, table));
  return element("span", {}, element("strong", {}, shard), within);
}

/** @param {unknown} error */
const refusal = (error) => element("span", { class: "refused" }, reason(error));

/** @param {string} words */
const hint = (words) => element("span", { class: "quiet" }, words);
