// Recognizes the server's English messages, so that the page can answer them in its own language.

/** @import { text } from "./language.js" */

/** @type {[RegExp, keyof typeof text.serialChecks][]} */
const SERIAL_CHECKS = [
  [/ fails its check digit; /, "digit"],
  [/ has a date that is not on the calendar$/, "date"],
  [/ does not fit the template /, "template"],
];

/**
 * The codes and phrases by which the operations manual lists errors and findings.
 * @type {[RegExp, keyof typeof text.advice][]}
 */
const TROUBLES = [
  [/\bstore-went-back: /, "paused"],
  [/\bstore-moved: /, "moved"],
  [/\bstore-unavailable: /, "outage"],
  [/\b(wrong-store|not-initialised): /, "wrongStore"],
  [/\bstore-damaged: /, "damaged"],
  [/\bdefinition-mismatch: /, "mismatch"],
  [/\bvolatile-store: |the store can lose/, "volatile"],
  [/\b(no-free-node|node-in-use): |no node ID is free/, "noNode"],
  [/\bclock-(skew|behind): |only a wrong clock/, "clock"],
  [/the layout runs out/, "layoutEnding"],
  [/\bexhausted: |numbers are left/, "exhausted"],
];

/**
 * Which of a serial's checks failed, if `message` is about one.
 * @param {string} message
 */
export const serialCheck = (message) => SERIAL_CHECKS.find(([words]) => words.test(message))?.[1];

/**
 * The kind of trouble that an error or a finding reports.
 * @param {string} message
 */
export const troubleOf = (message) => TROUBLES.find(([words]) => words.test(message))?.[1] ?? "other";
