// The shard of an ID, by a typed count or else its generator's plan, if its readings agree on one.

/** @import { Answer } from "./answer.js" */
/** @import { Query } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Reading, Routed } from "./replies.js" */
import * as api from "./api.js";
import { dropCount, hasPlan, hasPlanForText, shards } from "./choices.js";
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
  const typed = shards();
  const isCounted = Boolean(typed.shards) && readings.some(isInteger);
  const planned = readings.filter(({ generator }) => hasPlan(generator));
  if (!isCounted && planned.length === 0) {
    if (readings.some(isInteger)) return [hint(text.giveShards)];
    const mayHavePlan = hasPlanForText() && readings.every(({ generator }) => !generator);
    return [hint(mayHavePlan ? text.chooseGenerator : text.noShard)];
  }

  // A reading without a plan has no place, and so cannot agree with one that has.
  const canAgree = readings.length <= MOST_READINGS && (isCounted || planned.length === readings.length);
  const agreed = canAgree && (await agreedPlace(choice, readings, isCounted ? typed : {}));
  const shown = agreed || hint(text.shardsDisagree);
  if (!isCounted) return [shown, agreed && aside(text.byPlan)];
  return [shown, planned.length > 0 ? overridden(typed.shards) : agreed && aside(text.byCount)];
}

/**
 * @param {Query} choice
 * @param {Reading[]} readings
 * @param {Query} count Empty, to follow each generator's plan.
 */
async function agreedPlace(choice, readings, count) {
  const isNamed = Object.values(choice).some(Boolean);
  const places = await Promise.all(
    readings.map(({ id, generator, layout }) => {
      const subject = generator ? { generator } : isNamed ? choice : { layout };
      return api.route({ ...subject, ...count, id }).then(place, refusal);
    }),
  );
  return places.every((each) => each.textContent === places[0]?.textContent) && places[0];
}

/** @param {Routed} routed */
function place({ shard, database, table, database_name, table_name }) {
  const parts = [
    ...part(text.database, database_name, database),
    ...part(text.table, table_name, table),
  ];
  const listed = parts.flatMap((each, index) => [index > 0 ? text.comma : " ", each]);
  return element("span", { class: "place" }, shard && element("strong", {}, shard), ...listed);
}

/** @type {(term: string, name?: string, number?: string) => HTMLElement[]} */
function part(term, name, number) {
  const value = name ? element("strong", {}, name) : number;
  return value ? [element("span", { class: "part" }, hint(term), " ", value)] : [];
}

/**
 * The count may be left from an earlier ID, so the plan that it hides is one click away.
 * @param {string} count
 */
function overridden(count) {
  const button = element("button", { type: "button" }, text.usePlan);
  button.addEventListener("click", dropCount);
  return element("p", { id: "overridden", class: "notice warn" }, text.overridesPlan(count), " ", button);
}

/** @param {unknown} error */
const refusal = (error) => element("span", { class: "refused" }, reason(error));

/** @param {string} words */
const hint = (words) => element("span", { class: "quiet" }, words);
