"use strict";
// Answers the calls of bindings/tests/behaviour.txt, which describes them.

const { createInterface } = require("node:readline");
const nivid = require("nivid");

/** @type {nivid.Nivid} */
let ids;
/** @type {Map<string, nivid.Generator>} */
const generators = new Map();

/** @param {string} name */
async function generator(name) {
  const found = generators.get(name) ?? (await ids.generator(name));
  generators.set(name, found);
  return found;
}

/** @param {nivid.Decoded} decoded */
function reading({ id, time, fields }) {
  return [id, time?.getTime() ?? "-", ...Object.entries(fields).map((it) => it.join("="))];
}

/** @param {nivid.Destination} destination */
function place({ shard, database, table }) {
  return `${shard ?? "-"}/${database ?? "-"}/${table}`;
}

/** @type {Record<string, (name: string, ...words: string[]) => unknown>} */
const CALLS = {
  async open(file) {
    ids = await nivid.open(file);
    generators.clear();
    return "ok";
  },
  init: () => ids.init().then(() => "ok"),
  close: () => ids.close().then(() => "ok"),
  names: () => ids.generatorNames(),
  describe: (name) => generator(name).then((it) => [it.name, it.kind, it.isInteger, it.needsKey]),
  repeats: async (name) => (await generator(name)).repeatsAcrossKeys,
  health: async (name) => (await generator(name)).health()?.canIssue ?? "-",
  int: async (name, key) => (await generator(name)).nextBigInt(key),
  "int-for-int": async (name, key) => (await generator(name)).nextBigInt(BigInt(key)),
  text: async (name, key) => (await generator(name)).next(key),
  uuid: async (name) => (await generator(name)).nextUuid(),
  ints: async (name, count, key) => (await generator(name)).takeBigInts(Number(count), key),
  texts: async (name, count, key) => (await generator(name)).take(Number(count), key),
  decode: async (name, id) => reading((await generator(name)).decode(id)),
  "decode-int": async (name, id) => reading((await generator(name)).decode(BigInt(id))),
  "decode-any": (id) => reading(ids.decode(id)),
  async make(name, ms, ...words) {
    const fields = words.map((it) => it.split("=")).map(([field, it]) => [field, Number(it)]);
    return (await generator(name)).make(new Date(Number(ms)), Object.fromEntries(fields));
  },
  async range(name, from, to) {
    const { first, last } = (await generator(name)).range(Number(from), Number(to));
    return [first, last];
  },
  route: (name, id) => place(ids.shards(name).route(id)),
  "route-int": (name, id) => place(ids.shards(name).route(BigInt(id))),
  "route-key": (name, key) => place(ids.shards(name).routeKey(key)),
  between: (name, from, to) => ids.shards(name).between(Number(from), Number(to)).map(place),
  all: (name) => ids.shards(name).all().map(place),
  encode: async (name, id) => (await ids.publicIds(name)).encode(BigInt(id)),
  reveal: async (name, text) => (await ids.publicIds(name)).decode(text),
  raise: (name, above, key) =>
    ids.raise(name, key === undefined ? { above } : { above, key }).then(() => "ok"),
};

async function main() {
  for await (const line of createInterface(process.stdin)) {
    const [call = "", name = "", ...words] = line.split("\t");
    try {
      console.log("%s", [await CALLS[call]?.(name, ...words)].flat().join(" "));
    } catch (error) {
      if (!(error instanceof nivid.NividError)) throw error;
      console.log("%s", ["!", error.kind, ...error.taken].join(" "));
    }
  }
}

void main();
