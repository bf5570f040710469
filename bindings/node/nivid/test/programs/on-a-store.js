"use strict";
// Takes IDs of each kind from a new store or from its server, and prints the public form of 42.
// With an argument, it first creates the store.

const assert = require("node:assert/strict");
const nivid = require("nivid");

void nivid.open().then(async (ids) => {
  if (process.argv[2]) await ids.init();
  /** @type {(name: string, count: number, key?: string) => Promise<string[]>} */
  const together = async (name, count, key) => {
    const generator = await ids.generator(name);
    return Promise.all(
      Array.from({ length: count }, () => generator.next(key).catch((it) => it.kind)),
    );
  };
  assert.deepEqual(
    await together("users", 3000),
    Array.from({ length: 3000 }, (_, it) => `${it + 1}`),
  );
  assert.deepEqual(await together("bills", 2, "t7"), ["t7-0001", "t7-0002"]);
  assert.deepEqual((await together("seats", 11)).slice(7), ["S8", "S9", "exhausted", "exhausted"]);
  assert.ok((await (await ids.generator("orders")).nextBigInt()) > 2n ** 50n);
  console.log(await (await ids.publicIds("orders")).encode(42n));
});
