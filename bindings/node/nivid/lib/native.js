"use strict";
// Loads the native library of this platform.

const { existsSync, readdirSync } = require("node:fs");
const { join } = require("node:path");
const { NividError } = require("./error");

const PLATFORMS = join(__dirname, "..", "platforms");

/**
 * Node's names that differ from those of scripts/package.
 * @type {Record<string, string>}
 */
const NAMES = { darwin: "macos", win32: "windows", x64: "x86_64", arm64: "aarch64" };

/** @returns {import("./native-api").Native} */
function load() {
  const platform = [process.platform, process.arch].map((it) => NAMES[it] ?? it).join("-");
  const present = existsSync(PLATFORMS) ? readdirSync(PLATFORMS) : [];
  const failures = [];
  // Only the loader knows for sure which C library this Node has.
  for (const folder of [platform, `${platform}-musl`].filter((it) => present.includes(it))) {
    try {
      return require(join(PLATFORMS, folder, "nivid.node"));
    } catch (error) {
      failures.push(`${folder}: ${/** @type {Error} */ (error).message}`);
    }
  }
  const cause = failures.join("; ") || `it has ${present.join(", ") || "none"}`;
  throw new NividError(
    "system",
    `this package of Nivid has no native library that loads on this ${platform} (${cause}); ` +
      "run scripts/package on this platform, and install the package that it makes. With a " +
      "bundler, keep nivid out of the bundle",
  );
}

module.exports = { native: load() };
