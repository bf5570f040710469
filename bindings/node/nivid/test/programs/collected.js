"use strict";
// Lets go of a `Nivid`, prints an ID of its generator, and lets go of that too. It ends when the
// store shows that the range has gone back.

const { setTimeout } = require("node:timers/promises");
const nivid = require("nivid");

async function collect() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.();
    await setTimeout(10);
  }
}

async function useAndLetGo() {
  const users = await nivid.open().then((ids) => ids.generator("users"));
  await collect();
  console.log(await users.next());
}

async function main() {
  await useAndLetGo();
  const ids = await nivid.open();
  const find = async () => (await ids.status()).generators.find((it) => it.name === "users");
  while ((await find())?.next !== "2") await collect();
}

void main();
