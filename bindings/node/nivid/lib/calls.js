"use strict";
// Runs native calls that may wait, by polling each when the library says that it can go on.

const { setInterval } = require("node:timers");
const { onAbort } = require("./abort");
const { errorOf } = require("./error");
const { native } = require("./native");

/** @import { Call, Outcome } from "./native-api" */

/** @type {Map<number, () => void>} */
const polls = new Map();
const poller = native.poller((number) => polls.get(number)?.());
let lastNumber = 0;

// It keeps the process alive while a caller waits.
const anchor = setInterval(() => {}, 2 ** 30).unref();
let waiting = 0;

/**
 * A call that does not keep the process alive.
 * @template T
 */
class Polled {
  #number = ++lastNumber;
  #call;

  /**
   * @param {Call<T>} call
   * @param {() => void} onWake It should poll again.
   */
  constructor(call, onWake) {
    this.#call = call;
    polls.set(this.#number, onWake);
  }

  /** Null until the call ends. */
  poll() {
    const outcome = poller.poll(this.#call, this.#number);
    if (outcome !== null) polls.delete(this.#number);
    return outcome;
  }

  cancel() {
    polls.delete(this.#number);
    poller.cancel(this.#call);
  }
}

/**
 * It rejects only when `signal` is aborted, which it must not be yet.
 * @template T
 * @param {Call<T>} call
 * @param {AbortSignal} [signal]
 * @returns {Promise<Outcome<T>>}
 */
function outcomeOf(call, signal) {
  return new Promise((resolve, reject) => {
    const poll = () => {
      const outcome = polled.poll();
      if (outcome === null) return;
      end();
      resolve(outcome);
    };
    const abort = () => {
      polled.cancel();
      end();
      reject(signal?.reason);
    };
    const end = () => {
      stopWatching?.();
      if (--waiting === 0) anchor.unref();
    };
    /** @type {Polled<T>} */
    const polled = new Polled(call, poll);
    const stopWatching = signal && onAbort(signal, abort);
    if (waiting++ === 0) anchor.ref();
    poll();
  });
}

/**
 * @template T
 * @param {Call<T>} call
 * @param {AbortSignal} [signal]
 */
async function valueOf(call, signal) {
  const { value, failure } = await outcomeOf(call, signal);
  if (failure !== undefined) throw errorOf(failure);
  return /** @type {T} */ (value);
}

module.exports = { Polled, outcomeOf, valueOf };
