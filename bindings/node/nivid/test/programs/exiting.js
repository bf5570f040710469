"use strict";
// Takes an ID, and another in its last exit listener. It ends as its argument says, and never waits
// for `close`.

const nivid = require("nivid");

/** @type {Record<string, (ids: nivid.Nivid) => unknown>} */
const WAYS = {
  return() {},
  exit: () => process.exit(),
  "exit-while-opening"(ids) {
    void ids.generator("orders");
    process.exit();
  },
  throw() {
    process.on("exit", () => (process.exitCode = 0));
    throw new Error("on purpose");
  },
};

void nivid.open().then(async (ids) => {
  const users = await ids.generator("users");
  console.log(await users.next());
  process.on("exit", () => console.log(users.tryNext()));
  WAYS[String(process.argv[2])]?.(ids);
});
