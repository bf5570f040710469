"use strict";
// Takes the records of Nivid's log from their queue, and gives them to the logger.

const { Polled } = require("./calls");
const { invalid } = require("./error");
const { native } = require("./native");

/** @import { Logger } from "./api" */

const LEVELS = /** @type {const} */ (["info", "warn", "error"]);

/** @type {Logger} */
const STDERR = {
  info() {},
  warn: (message) => console.warn("nivid: warning: %s", message),
  error: (message) => console.error("nivid: error: %s", message),
};

let logger = STDERR;
/** @type {InstanceType<typeof Polled<string>> | undefined} */
let next;
/** @type {InstanceType<typeof Polled<never>> | undefined} */
let claim;

function askForNext() {
  next?.cancel();
  next = new Polled(native.nextLog(logger !== STDERR), drain);
}

function drain() {
  for (let outcome; (outcome = next?.poll());) {
    askForNext();
    /** @type {[keyof Logger, string]} */
    const [level, message] = JSON.parse(String(outcome.value));
    try {
      logger[level](message);
    } catch (error) {
      STDERR.error(`the logger threw ${error} at: ${message}`);
    }
  }
}

function startLog() {
  // A short program may end before the loop has turned again.
  if (next === undefined) process.on("exit", drain);
  askForNext();
  drain();
}

/** @param {Logger | undefined} given */
function setLogger(given) {
  if (given !== undefined && !LEVELS.every((level) => typeof given?.[level] === "function")) {
    throw invalid("a logger needs the methods info, warn and error, as `console` has them");
  }
  const earlier = claim;
  claim = given && new Polled(native.claimLog(), () => {});
  earlier?.cancel();
  logger = given ?? STDERR;
  startLog();
}

module.exports = { setLogger, startLog };
