"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { getEventListeners } = require("node:events");
const { writeFile } = require("node:fs/promises");
const { join } = require("node:path");
const { test } = require("node:test");
const { setTimeout } = require("node:timers/promises");
const nivid = require("nivid");
const { failure, site, usedUp } = require("./site");

test("a signal ends a wait, and only that one", async (t) => {
  const { ids } = await site(t);
  const slow = await usedUp(ids);
  const [first, rest] = [new AbortController(), new AbortController()];
  const alone = slow.next({ signal: first.signal });
  const { signal } = rest;
  const others = Array.from({ length: 50 }, () => slow.takeBigInts(2, { signal }));
  await setTimeout(20);
  first.abort(new Error("first"));
  await assert.rejects(alone, /first/);
  assert.equal(await Promise.race([...others, setTimeout(20, "waiting")]), "waiting");
  assert.equal(getEventListeners(signal, "abort").length, 1);
  rest.abort();
  await Promise.all(others.map((call) => assert.rejects(call, { name: "AbortError" })));
  assert.equal(getEventListeners(signal, "abort").length, 0);
  await setTimeout(1);
  assert.ok(!process.getActiveResourcesInfo().includes("Timeout"), "nothing holds the process");
});

test("a call with an aborted signal does nothing", async (t) => {
  const { ids, next } = await site(t);
  const [users, signal] = [await ids.generator("users"), AbortSignal.abort()];
  const calls = [
    users.next({ signal }),
    users.take(2, undefined, { signal }),
    ids.generator("orders", { signal }),
    ids.raise("users", { above: 50n, signal }),
  ];
  await Promise.all(calls.map((call) => assert.rejects(call, { name: "AbortError" })));
  assert.equal(await next("users"), "1");
});

test("the loop turns during a large take", async (t) => {
  const { ids } = await site(t);
  const uuids = await ids.generator("uuid7");
  let turns = 0;
  const turn = () => {
    turns += 1;
    immediate = setImmediate(turn);
  };
  let immediate = setImmediate(turn);
  const taken = await uuids.take(100_000);
  clearImmediate(immediate);
  assert.equal(new Set(taken).size, 100_000);
  assert.ok(turns >= 97, `${turns} turns`);
});

test("the loop turns while the settings are read", async (t) => {
  // Only this loop can end the read.
  const pipe = join((await site(t)).directory, "pipe.toml");
  execFileSync("mkfifo", [pipe]);
  const opening = nivid.open(pipe);
  await writeFile(pipe, "generators.piped.kind = 'ulid'");
  assert.deepEqual((await opening).generatorNames(), ["piped"]);
});

test("very many calls are answered in order, and few of them wait in the engine", async (t) => {
  const { ids } = await site(t);
  const users = await ids.generator("users");
  const taken = await Promise.all(Array.from({ length: 30_000 }, () => users.nextBigInt()));
  assert.ok(taken.every((id, place) => id === BigInt(place + 1)));
  assert.ok(Number(users.health()?.waits) < 100, `${users.health()?.waits} waits`);
});

test("only a few of very many keys wait in the engine at once", async (t) => {
  const layout = "layout = 'time:20,node:4,sequence:1,shard:8', tick = '1d', epoch = 2026-01-01";
  const { ids } = await site(t, `generators.slow = { ${layout} }`);
  const [slow, abort] = [await ids.generator("slow"), new AbortController()];
  const calls = Array.from({ length: 5000 }, (_, key) => slow.next(key, { signal: abort.signal }));
  const ended = Promise.allSettled(calls);
  while (slow.health()?.waits === 0) await setTimeout(5);
  await setTimeout(50);
  assert.equal(slow.health()?.waits, 32);
  abort.abort();
  await ended;
});

test("each of many keys gets its own IDs", async (t) => {
  const payments = await (await site(t)).ids.generator("payments");
  const taken = await Promise.all(Array.from({ length: 2000 }, (_, key) => payments.take(2, key)));
  assert.equal(new Set(taken.flat()).size, 4000);
  taken.forEach(([, id = ""], key) => assert.equal(payments.decode(id).fields.shard, key % 256));
});

test("calls that wait together share the last IDs, and then fail", async (t) => {
  const seats = await (await site(t)).ids.generator("seats");
  const [first, second, third, last] = [seats.take(7), seats.next(), seats.take(3), seats.next()];
  await Promise.all([
    assert.rejects(third, { kind: "exhausted", taken: ["S9"] }),
    assert.rejects(last, failure("exhausted", /./)),
  ]);
  assert.deepEqual([(await first).length, await second], [7, "S8"]);
});

test("a take that fails in a later slice keeps all that it got", async (t) => {
  const { ids } = await site(t, "generators.seats = { kind = 'serial', template = '{seq:4}' }");
  const error = await (await ids.generator("seats")).take(10_005).catch((it) => it);
  assert.deepEqual([error.kind, new Set(error.taken).size], ["exhausted", 9999]);
});
