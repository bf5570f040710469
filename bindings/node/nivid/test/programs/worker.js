"use strict";
// Prints "NAME ID" for the generators in its arguments, from two threads, until stdin ends.

const { setTimeout } = require("node:timers/promises");
const { Worker, isMainThread } = require("node:worker_threads");
const nivid = require("nivid");

const names = process.argv.slice(2);

async function work() {
  const ids = await nivid.open();
  for (;;) {
    for (const name of names) {
      const generator = await ids.generator(name);
      /** @type {Promise<nivid.Id | nivid.Id[]>[]} */
      const calls = [generator.next(), generator.take(5), generator.next()];
      if (generator.isInteger) calls.push(generator.nextBigInt(), generator.takeBigInts(5));
      const taken = (await Promise.all(calls)).flat();
      process.stdout.write(taken.map((id) => `${name} ${id}\n`).join(""));
    }
    await setTimeout(2);
  }
}

if (isMainThread) {
  new Worker(__filename, { argv: names });
  process.stdin.on("end", () => process.exit()).resume();
}
void work();
