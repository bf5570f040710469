"use strict";
// What the tests share.

const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { promisify } = require("node:util");
const nivid = require("nivid");

const GENERATORS = `[generators]
orders = {}
users = { kind = "counter", block = 1000 }
large = { kind = "counter", start = 9007199254740993 }
seats = { kind = "serial", template = "S{seq:1}" }
tickets = { kind = "counter", per_key = true, block = 100 }
payments = { layout = "sharded", shards = { count = "4x8", interleave = true } }
# Two IDs a day, so that the third call waits.
slow = { layout = "time:20,node:4,sequence:1", tick = "1d", epoch = 2026-01-01 }
`;

/**
 * A directory with settings and a store, and a `Nivid` on them. Both go when the test ends.
 * @param {import("node:test").TestContext} t
 */
async function site(t, generators = GENERATORS) {
  const directory = mkdtempSync(join(tmpdir(), "nivid-"));
  const settings = join(directory, "nivid.toml");
  writeFileSync(settings, `store = "ids"\n${generators}`);
  const ids = await nivid.open(settings);
  t.after(() => ids.close().finally(() => rmSync(directory, { recursive: true })));
  await ids.init();

  /** Runs Node in the directory. It must exit with 0. */
  const node = (/** @type {string[]} */ ...words) =>
    promisify(execFile)(process.execPath, words, { cwd: directory, timeout: 60_000 });
  /** Runs a file in `programs`, and gives the words that it printed. */
  const run = async (/** @type {string} */ name, /** @type {string[]} */ ...words) => {
    const { stdout } = await node("--expose-gc", join(__dirname, "programs", name), ...words);
    return stdout.split(/\s+/).filter(Boolean);
  };
  const next = async (/** @type {string} */ name) => (await ids.generator(name)).next();
  return { directory, settings, ids, next, node, run };
}

/**
 * A generator whose next call waits for up to a day.
 * @param {nivid.Nivid} ids
 */
async function usedUp(ids) {
  const slow = await ids.generator("slow");
  while (slow.tryNext() !== undefined);
  return slow;
}

/**
 * A check for `assert.throws` and `assert.rejects`.
 * @param {nivid.ErrorKind} kind
 * @param {RegExp} message
 */
function failure(kind, message) {
  return (/** @type {unknown} */ error) => {
    assert.ok(error instanceof nivid.NividError, String(error));
    assert.match(error.message, message);
    return error.kind === kind;
  };
}

/** For an argument that the types forbid. @type {(value: unknown) => any} */
const untyped = (value) => value;

module.exports = { failure, site, untyped, usedUp };
