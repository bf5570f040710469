"use strict";
// One listener for each signal. Adding another costs time for each that it has, and soon a warning.

/** @type {WeakMap<AbortSignal, Set<() => void>>} */
const watched = new WeakMap();

/** @param {Event} event */
function tell(event) {
  watched.get(/** @type {AbortSignal} */ (event.target))?.forEach((callback) => callback());
}

/**
 * `signal` must not be aborted yet.
 * @param {AbortSignal} signal
 * @param {() => void} callback
 * @returns {() => void} It stops the watch.
 */
function onAbort(signal, callback) {
  const callbacks = watched.get(signal) ?? new Set();
  if (callbacks.size === 0) {
    watched.set(signal, callbacks);
    signal.addEventListener("abort", tell);
  }
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0)
      signal.removeEventListener("abort", tell);
  };
}

module.exports = { onAbort };
