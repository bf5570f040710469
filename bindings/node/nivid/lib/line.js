"use strict";
// The calls that wait for one generator.
//
// The engine wakes all who wait at each tick or new range, so n waiting calls would cost n² polls.
// Here they are served in rounds instead. The calls of one key share a native call, and only a few
// keys have one at a time. An ID is drawn only for a call that already waits for it.

const { setImmediate: nextTurn } = require("node:timers/promises");
const { onAbort } = require("./abort");
const { outcomeOf } = require("./calls");
const { NividError, errorOf } = require("./error");

/** @import { Forms, Issuer } from "./native-api" */

/** The most IDs that one key draws in a turn of the event loop. */
const SLICE = 1024;
const KEYS_AT_ONCE = 32;
const MAX_WAITERS = 1_000_000;

/** These are about one call or one key. Any other failure would only be waited for again. */
const OWN_FAILURES = [
  "exhausted",
  "invalid-input",
  "too-many-keys",
  "store-went-back",
  "store-damaged",
];

/**
 * @typedef {object} Waiter
 * @property {keyof Forms} form
 * @property {number} count
 * @property {boolean} hasLeft
 * @property {(() => void) | undefined} onLeave
 * @property {(ids: any[], failure?: string) => void} answer
 */

/** @typedef {Map<string | undefined, Waiter[]>} Round */

class Line {
  #issuer;
  /** @type {Round} */
  #current = new Map();
  /** @type {Round} */
  #coming = new Map();
  #waiters = 0;
  #isServing = false;
  /**
   * It ends the rest of the current round.
   * @type {string | undefined}
   */
  #sharedFailure;

  /** @param {Issuer} issuer */
  constructor(issuer) {
    this.#issuer = issuer;
  }

  /**
   * Whether a new call with this key would overtake another.
   * @param {string | undefined} key
   */
  has(key) {
    return this.#isServing && (this.#current.has(key) || this.#coming.has(key));
  }

  /**
   * @template {keyof Forms} F
   * @param {F} form
   * @param {number} count At most `SLICE`.
   * @param {string | undefined} key
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<Forms[F][]>}
   */
  join(form, count, key, signal) {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw signal.reason;
      if (this.#waiters >= MAX_WAITERS) {
        const message = `${MAX_WAITERS} calls already wait for this generator; await them first`;
        throw Object.assign(new NividError("would-block", message), { retryAfterMs: 1000 });
      }
      /** @type {Waiter} */
      const waiter = {
        form,
        count,
        hasLeft: false,
        onLeave: undefined,
        answer: (ids, failure) => {
          stopWatching?.();
          if (failure === undefined) resolve(ids);
          else reject(Object.assign(errorOf(failure), { taken: ids }));
        },
      };
      const leave = () => {
        waiter.hasLeft = true;
        waiter.onLeave?.();
        stopWatching?.();
        reject(signal?.reason);
      };
      const stopWatching = signal && onAbort(signal, leave);
      this.#waiters += 1;
      const others = this.#coming.get(key);
      if (others === undefined) this.#coming.set(key, [waiter]);
      else others.push(waiter);
      if (!this.#isServing) void this.#serveRounds();
    });
  }

  async #serveRounds() {
    this.#isServing = true;
    while (this.#coming.size > 0) {
      await nextTurn();
      [this.#current, this.#coming, this.#sharedFailure] = [this.#coming, new Map(), undefined];
      const keys = this.#current.entries();
      const serveKeys = async () => {
        for (const [key, waiters] of keys) {
          await this.#serveKey(key, waiters);
          this.#current.delete(key);
          this.#waiters -= waiters.length;
          if (this.#current.size > 0) await nextTurn();
        }
      };
      const length = Math.min(KEYS_AT_ONCE, this.#current.size);
      await Promise.all(Array.from({ length }, serveKeys));
    }
    this.#isServing = false;
  }

  /**
   * @param {string | undefined} key
   * @param {Waiter[]} waiters
   */
  async #serveKey(key, waiters) {
    let limit = SLICE;
    for (let start = 0; start < waiters.length;) {
      if (start > 0) await nextTurn();
      const end = endOfBatch(waiters, start, limit);
      const batch = waiters.slice(start, end).filter((waiter) => !waiter.hasLeft);
      const { value: ids = [], failure } = await this.#draw(key, batch);
      const isOwn = failure !== undefined && OWN_FAILURES.includes(JSON.parse(failure).kind);
      if (!isOwn) this.#sharedFailure ??= failure;
      // A server refuses a batch as a whole, though it may have enough for some of these calls.
      if (isOwn && ids.length === 0 && batch.length > 1) {
        limit = 0;
        continue;
      }
      let used = 0;
      for (const waiter of batch.filter((it) => !it.hasLeft)) {
        const own = ids.slice(used, (used += waiter.count));
        waiter.answer(own, own.length < waiter.count || waiter.count === 0 ? failure : undefined);
      }
      start = end;
    }
  }

  /**
   * The call is cancelled when the last of `batch` leaves.
   * @param {string | undefined} key
   * @param {Waiter[]} batch
   * @returns {Promise<import("./native-api").Outcome<unknown[]>>}
   */
  async #draw(key, batch) {
    if (batch[0] === undefined) return {};
    if (this.#sharedFailure !== undefined) return { failure: this.#sharedFailure };
    const abandoned = new AbortController();
    let [count, present] = [0, batch.length];
    const onLeave = () => void (--present === 0 && abandoned.abort());
    for (const waiter of batch) {
      count += waiter.count;
      waiter.onLeave = onLeave;
    }
    const call = this.#issuer.batch(batch[0].form, count, key);
    return outcomeOf(call, abandoned.signal).catch(() => ({}));
  }
}

/**
 * A batch has at least one waiter. The others want the same form, and fit in `limit` IDs.
 * @param {Waiter[]} waiters
 * @param {number} start
 * @param {number} limit
 */
function endOfBatch(waiters, start, limit) {
  let [end, total] = [start, 0];
  for (let waiter; (waiter = waiters[end]); end++) {
    total += Math.max(waiter.count, 1);
    if (end > start && (total > limit || waiter.form !== waiters[start]?.form)) break;
  }
  return end;
}

module.exports = { Line, SLICE };
