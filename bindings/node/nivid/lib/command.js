#!/usr/bin/env node
"use strict";
// The commands that look after a store, for those who have only this package.

const { parseArgs } = require("node:util");
const { NividError, invalid } = require("./error");

/** @import * as Api from "./api" */

const USAGE = `Usage: nivid COMMAND [--config FILE] [--store URL]

  init       Create the store, once
  status     Show the store and its generators
  raise NAME --above ID [--key K] [--force] [--gone HOLDER]
             Keep new IDs above an existing one
  recover    Say why the store is paused, and the ways on
  recover WAY [--gone HOLDER]
             End the pause, by --skip N, --nothing-lost, --new NAME [--key K],
             --new-keys NAME or --all-new`;

const FLAGS = /** @type {const} */ ({
  help: { type: "boolean", short: "h" },
  config: { type: "string" },
  store: { type: "string" },
  above: { type: "string" },
  key: { type: "string" },
  force: { type: "boolean" },
  gone: { type: "string", multiple: true },
  skip: { type: "string" },
  "nothing-lost": { type: "boolean" },
  new: { type: "string" },
  "new-keys": { type: "string" },
  "all-new": { type: "boolean" },
});

/**
 * @typedef {object} Command
 * @property {string[]} flags Those beside `--config` and `--store`.
 * @property {boolean} [takesName]
 * @property {(ids: Api.Nivid, flags: ReturnType<typeof parse>["values"], name: string) => Promise<boolean>} run
 *   It says whether all is well.
 */

/** @type {Record<string, Command>} */
const COMMANDS = {
  init: {
    flags: [],
    async run(ids) {
      console.log(`store_id = "${await ids.init()}"`);
      return true;
    },
  },
  status: {
    flags: [],
    run: async (ids) => print(await ids.status()).findings.length === 0,
  },
  raise: {
    flags: ["above", "key", "force", "gone"],
    takesName: true,
    async run(ids, { above, key, force, gone }, name) {
      if (above === undefined) {
        throw invalid(
          "raise needs --above ID; for a list of IDs, use ids.raise(name, { aboveAll })",
        );
      }
      print(await ids.raise(name, { above, force, gone, ...(key !== undefined && { key }) }));
      return true;
    },
  },
  recover: {
    flags: ["skip", "nothing-lost", "new", "key", "new-keys", "all-new", "gone"],
    async run(ids, flags) {
      if (flags.skip !== undefined && !/^\d{1,18}$/.test(flags.skip)) {
        throw invalid(`--skip: ${JSON.stringify(flags.skip)} is no count; give up to 18 digits`);
      }
      const report = await ids.recover({
        skip: flags.skip === undefined ? undefined : BigInt(flags.skip),
        nothingLost: flags["nothing-lost"],
        new: flags.new,
        ...(flags.key !== undefined && { key: flags.key }),
        newKeys: flags["new-keys"],
        allNew: flags["all-new"],
        gone: flags.gone,
      });
      return print(report).needsAction !== true;
    },
  },
};

function parse() {
  try {
    return parseArgs({ options: FLAGS, allowPositionals: true, tokens: true });
  } catch (error) {
    const [cause] = /** @type {Error} */ (error).message.split(/\.\s/);
    throw invalid(`${cause}; see --help`);
  }
}

async function main() {
  const { values, positionals, tokens } = parse();
  const [word, ...names] = positionals;
  if (values.help || word === undefined) {
    console.log(USAGE);
    return true;
  }
  const given = tokens.flatMap((token) => (token.kind === "option" ? [token] : []));
  // Messages quote the other arguments, and a URL may hold a password.
  const quotable = [...positionals, ...given.map((it) => (it.name === "store" ? "" : it.value))];
  if (quotable.some((it) => it?.includes("://")))
    throw invalid("only --store takes a URL; see --help");
  const command = Object.hasOwn(COMMANDS, word) ? COMMANDS[word] : undefined;
  if (command === undefined) {
    throw invalid(`the npm package has no command ${JSON.stringify(word)}; see --help`);
  }
  for (const [place, { name }] of given.entries()) {
    if (!["config", "store", ...command.flags].includes(name)) {
      throw invalid(`${word} takes no --${name}; see --help`);
    }
    if (name !== "gone" && given.findIndex((it) => it.name === name) < place) {
      throw invalid(`--${name} is given twice; give it once`);
    }
  }
  if (names.length !== (command.takesName ? 1 : 0)) {
    throw invalid(
      `${word} takes ${command.takesName ? "one generator's name" : "only flags"}; see --help`,
    );
  }
  const ids = await require("./index").open(values.config, { store: values.store });
  return command.run(ids, values, names[0] ?? "");
}

/**
 * Prints an outline, without what is absent or empty.
 * @template {object} T
 * @param {T} report
 */
function print(report, indent = "") {
  for (const [name, value] of Object.entries(report)) {
    const label = Array.isArray(report) ? "-" : `${name.replace(/[A-Z]/g, "_$&").toLowerCase()}:`;
    if (typeof value !== "object") {
      console.log("%s", `${indent}${label} ${value}`);
    } else if (Object.keys(value ?? {}).length > 0) {
      console.log("%s", indent + label);
      print(value, `${indent}  `);
    }
  }
  return report;
}

main().then(
  (isWell) => (process.exitCode = isWell ? 0 : 1),
  (error) => {
    if (!(error instanceof NividError)) throw error;
    console.error("error: %s", error.message);
    process.exitCode = ["invalid-input", "unknown-generator"].includes(error.kind) ? 2 : 1;
  },
);
