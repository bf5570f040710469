"use strict";

/**
 * @param {any} answer Of the call `decode`.
 * @returns {import("./api").Decoded}
 */
function decodedOf(answer) {
  const candidates = answer.candidates?.map(decodedOf);
  const { unixMs = null, fields = {} } = candidates?.[0] ?? answer;
  const time = unixMs === null ? null : new Date(unixMs);
  const guess = candidates && { candidates };
  return { ...answer, ...guess, unixMs, time, fields, isGuess: candidates !== undefined };
}

module.exports = { decodedOf };
