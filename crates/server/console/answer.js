// Asks the server what an ID holds.

/** @import { Query } from "./api.js" */
/** @import { Reading } from "./replies.js" */
import { serialCheck } from "./advice.js";
import * as api from "./api.js";

/**
 * What the server made of an ID.
 * @typedef {object} Answer
 * @property {string} typed
 * @property {Query} choice The layout or generator that was named; empty for a guess.
 * @property {string} encoding
 * @property {Reading[]} readings The likeliest first.
 * @property {string[]} [flags] Those that hold in any layout.
 * @property {string} [mistyped] Why it is not the serial that it looks like.
 * @property {unknown} [error]
 */

/** @param {Reading} reading */
const withOthers = (reading) => [reading, ...(reading.also ?? [])];

/**
 * Takes the first encoding that the server accepts, or else the first one's refusal.
 * @type {(typed: string, choice: Query, encodings: string[]) => Promise<Answer>}
 */
export async function decode(typed, choice, encodings) {
  /** @type {Answer | undefined} */
  let refused;
  for (const encoding of encodings) {
    const asked = { typed, choice, encoding };
    try {
      const decoded = await api.decode(typed, { ...choice, encoding });
      if (!("candidates" in decoded)) return { ...asked, readings: withOthers(decoded) };
      const { candidates, flags, mistyped } = decoded;
      return { ...asked, readings: candidates.flatMap(withOthers), flags, mistyped };
    } catch (error) {
      // A mistyped serial can be valid base32 by chance.
      if (error instanceof api.Refusal && serialCheck(error.message)) {
        return { ...asked, readings: [], mistyped: error.message };
      }
      refused ??= { ...asked, readings: [], error };
      if (!api.isRefusal(error, "invalid-input")) break;
    }
  }
  return refused ?? { typed, choice, encoding: "", readings: [] };
}

/**
 * Tells a reading from the others of its ID, and is its value under "Read as".
 * @param {Reading} reading
 */
export const keyOf = ({ generator, layout }) => generator ?? presetKey(layout);

/** No generator's name has a star. */
export const OWN_LAYOUT = "*";

/** @param {string} layout */
export const presetKey = (layout) => OWN_LAYOUT + layout;
