"use strict";
// Prints each contestant's name, and its median time for an ID in nanoseconds. They take turns in
// bursts that fit one tick. The store is made in the working directory, and NODE_PATH has the peers.

const { setTimeout } = require("node:timers/promises");
const { TwitterSnowflake } = require("@sapphire/snowflake");
const { uuidv7 } = require("uuidv7");
const nivid = require("../nivid");

const BURST = 1000;
const WARM_UP = 100;
const ROUNDS = 500;

/**
 * A loop with one call site for all contestants would keep V8 from inlining any of them.
 * @param {string} call An expression that gives an ID.
 * @param {Record<string, unknown>} scope
 * @returns {() => Promise<number>} Nanoseconds for an ID, or NaN if a call would have waited.
 */
function burstOf(call, scope) {
  const body = `return async () => {
    const ids = new Array(${BURST}), start = performance.now();
    for (let place = 0; place < ${BURST}; place++) ids[place] = ${call};
    const ms = performance.now() - start;
    if (ids.includes(undefined)) return NaN;
    if (new Set(ids).size < ${BURST}) throw new Error("an ID repeats");
    return ms * 1e6 / ${BURST};
  }`;
  return new Function(...Object.keys(scope), body)(...Object.values(scope));
}

async function main() {
  const ids = await nivid.fromText("store = 'ids'");
  await ids.init();
  const [snowflakes, uuids] = await Promise.all([
    ids.generator("snowflake"),
    ids.generator("uuid7"),
  ]);
  const contestants = Object.entries({
    bigint: "snowflakes.tryNextBigInt()",
    sapphire: "TwitterSnowflake.generate()",
    text: "snowflakes.tryNext()",
    awaited: "await snowflakes.nextBigInt()",
    uuid: "uuids.tryNext()",
    uuidv7: "uuidv7()",
  }).map(([name, call]) => {
    const burst = burstOf(call, { snowflakes, uuids, TwitterSnowflake, uuidv7 });
    return { name, burst, times: /** @type {number[]} */ ([]) };
  });
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const { burst, times } of contestants) {
      await setTimeout(1);
      const time = await burst();
      if (round >= 0 && !Number.isNaN(time)) times.push(time);
    }
  }
  for (const { name, times } of contestants) {
    if (times.length < 0.9 * ROUNDS) throw new Error(`${name} would often have waited`);
    console.log(name, times.sort((a, b) => a - b)[times.length >> 1]);
  }
  await ids.close();
}

void main();
