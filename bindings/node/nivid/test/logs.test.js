"use strict";

const assert = require("node:assert/strict");
const { rmSync } = require("node:fs");
const { join } = require("node:path");
const { test } = require("node:test");
const nivid = require("nivid");
const { failure, site, untyped } = require("./site");

/**
 * @param {import("node:test").TestContext} t
 * @param {string} way
 */
async function logOf(t, way) {
  const { directory, settings, node } = await site(t);
  rmSync(settings);
  process.env.XDG_STATE_HOME = process.env.HOME = directory;
  return node(join(__dirname, "programs", "logging.js"), way);
}

for (const way of ["default", "unset"]) {
  test(`warnings, and only they, go to stderr: ${way}`, async (t) => {
    const { stdout, stderr } = await logOf(t, way);
    assert.match(stderr, /^(nivid: warning: .*store.*\n)+$/);
    assert.equal(stdout, "");
  });
}

for (const way of ["own", "worker"]) {
  test(`a logger gets the whole process's records: ${way}`, async (t) => {
    const { stdout, stderr } = await logOf(t, way);
    assert.match(stdout, /^WARN .*store/m);
    assert.match(stdout, /^INFO .*snowflake/m);
    assert.equal(stderr, "");
  });
}

test("a logger that throws loses no record, and stops nothing", async (t) => {
  assert.match((await logOf(t, "throwing")).stderr, /the logger threw SyntaxError.* at: .*store/);
});

test("a function is no logger", () => {
  assert.throws(() => nivid.setLogger(untyped(console.log)), failure("invalid-input", /warn/));
});
