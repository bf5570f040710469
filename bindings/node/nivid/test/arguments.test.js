"use strict";

const assert = require("node:assert/strict");
const { join } = require("node:path");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const nivid = require("nivid");
const { failure, site, untyped } = require("./site");

const invalid = (/** @type {RegExp} */ message) => failure("invalid-input", message);

test("a number is no ID, however small", async (t) => {
  const { ids } = await site(t);
  const [users, publicIds] = [await ids.generator("users"), await ids.publicIds("users")];
  const number = untyped(42);
  for (const call of [
    () => ids.decode(number),
    () => users.decode(number),
    () => ids.shards("payments").route(number),
    () => publicIds.encode(number),
    () => ids.raise("users", { above: number }),
    () => ids.raise("users", { aboveAll: ["1", number] }),
  ]) {
    await assert.rejects(async () => call(), invalid(/the number 42.*a string or a bigint/));
  }
  assert.equal(await users.nextBigInt(), 1n);
});

test("a key is a string, a bigint or a safe integer, and they agree", async (t) => {
  const { ids } = await site(t);
  const tickets = await ids.generator("tickets");
  const taken = [await tickets.next(7), await tickets.next("7"), await tickets.nextBigInt(7n)];
  assert.deepEqual(
    [...taken, tickets.tryNext(7), tickets.tryNextBigInt(7)],
    ["1", "2", 3n, "4", 5n],
  );
  for (const key of [2 ** 53, 1.5, NaN, null, true, [7], "a\ud83d", Promise.resolve(7)].map(
    untyped,
  )) {
    await assert.rejects(tickets.next(key), invalid(/^the key /));
    await assert.rejects(tickets.take(1, key), invalid(/^the key /));
    assert.throws(() => tickets.tryNext(key), invalid(/^the key /));
    assert.throws(() => ids.shards("payments").routeKey(key), invalid(/^the key /));
  }
  assert.throws(() => tickets.tryNext(), invalid(/key/));
});

test("no figure in an answer is rounded", async (t) => {
  const today = new Date();
  const epoch = today.toISOString().slice(0, 10);
  const wide = `wide = { layout = 'time:4,node:1,sequence:1,shard:57', tick = '1d', epoch = ${epoch} }`;
  const { ids } = await site(t, `[generators]\nusers.kind = 'counter'\n${wide}`);
  const users = await ids.generator("users");
  await users.next();
  assert.equal(users.health()?.remainingIds, "9223372036854775806");
  assert.equal(users.health()?.issued, 1);
  const status = (await ids.status()).generators.find((it) => it.name === "users");
  assert.equal(status?.capacity, "9223372036854775807");
  assert.equal(users.decode(9007199254740993n).fields.number, "9007199254740993");
  const generator = await ids.generator("wide");
  const id = generator.make(today, { shard: 9007199254740993n });
  assert.equal(generator.decode(id).fields.shard, "9007199254740993");
  assert.throws(() => generator.make(today, { shard: 2 ** 53 }), invalid(/shard.*bigint/));
});

test("a guess has the time of its likeliest reading", async (t) => {
  const { ids, next } = await site(t);
  const id = await next("orders");
  const [guess, known] = [ids.decode(id), (await ids.generator("orders")).decode(id)];
  assert.deepEqual([guess.isGuess, known.isGuess], [true, false]);
  assert.ok(known.time instanceof Date);
  assert.deepEqual([guess.time, guess.fields], [known.time, known.fields]);
});

test("a wrong count, time or option is named, and uses up no ID", async (t) => {
  const { ids } = await site(t);
  const users = await ids.generator("users");
  for (const count of [-1, 1.5, 1_000_001, "3", undefined]) {
    await assert.rejects(users.take(untyped(count)), invalid(/the count .* 0 to 1000000/));
  }
  await assert.rejects(users.next(untyped({ key: "7" })), invalid(/no option "key"/));
  await assert.rejects(users.next(untyped({ signal: 5 })), invalid(/AbortSignal/));
  await assert.rejects(ids.recover(untyped({ nothing_lost: true })), invalid(/nothingLost/));
  await assert.rejects(ids.raise("users", untyped({ aboveAll: "12" })), invalid(/no array/));
  await assert.rejects(ids.raise("users", {}), invalid(/{ above: id } or { aboveAll: ids }/));
  await assert.rejects(ids.generator(untyped(undefined)), invalid(/name is undefined/));
  assert.throws(() => users.range(new Date("soon"), 0), invalid(/valid Date/));
  assert.equal(await users.next(), "1");
});

test("every way to give settings reaches the same store", async (t) => {
  const { directory, settings } = await site(
    t,
    "generators.users = { kind = 'counter', start = 9007199254740993 }",
  );
  const store = join(directory, "ids");
  const start = 9007199254740993n;
  const flat = { "generators.users.kind": "counter", "generators.users.start": String(start) };
  const ways = [
    () => nivid.open(pathToFileURL(settings)),
    () =>
      nivid.fromText(
        `store = '${store}'\ngenerators.users = { kind = 'counter', start = ${start} }`,
      ),
    () =>
      nivid.fromValues({
        store,
        servers: undefined,
        generators: { users: { kind: "counter", start } },
      }),
    () => nivid.fromProperties({ store, ...flat }),
  ];
  for (const [place, open] of ways.entries()) {
    const ids = await open();
    const [users, same] = await Promise.all([ids.generator("users"), ids.generator("users")]);
    assert.ok(users === same && ids.openGenerators().length === 1);
    assert.equal(await users.nextBigInt(), start + BigInt(place));
    await ids.close();
  }
});

test("an undefined key does not stand for every key", async (t) => {
  const { ids } = await site(t, "generators.tenants = { kind = 'counter', per_key = true }");
  const [key, refused] = [untyped(undefined), invalid(/the key is undefined/)];
  await assert.rejects(ids.raise("tenants", { above: "70", key }), refused);
  await assert.rejects(ids.recover({ new: "tenants", key }), refused);
  assert.equal(await (await ids.generator("tenants")).next("other"), "1");
});

test("settings that would mean something else are refused", async () => {
  await assert.rejects(nivid.fromValues({ store: undefined }), invalid(/store has no value/));
  const unset = untyped({ "servers[0]": undefined });
  await assert.rejects(nivid.fromProperties(unset), invalid(/servers\[0\] has no value/));
  await assert.rejects(nivid.fromValues(new Map([["store", "ids"]])), invalid(/an object/));
  await assert.rejects(nivid.fromValues({ generators: new Map() }), invalid(/generators is no/));
  const generators = { users: { kind: "counter", start: 2 ** 53 } };
  await assert.rejects(nivid.fromValues({ generators }), invalid(/users.start .* bigint/));
  await assert.rejects(nivid.open(untyped({ store: "ids" })), invalid(/path .* string/));
  const loop = { generators: {} };
  loop.generators = loop;
  await assert.rejects(nivid.fromValues(loop), invalid(/itself/));
});
