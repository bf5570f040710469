// What needs attention, the gravest first.

/** @import { Child } from "./dom.js" */
/** @import { Health, Server, Status } from "./replies.js" */
import { Refusal } from "./api.js";
import { element } from "./dom.js";
import { count, fromServer } from "./format.js";
import { text } from "./language.js";

/** @type {(level: "bad" | "warn", title: string, ...detail: Child[]) => HTMLElement} */
const alarm = (level, title, ...detail) =>
  element("p", { class: `notice ${level}` }, element("strong", {}, title), " ", ...detail);

/**
 * @param {Server} server
 * @param {Status | undefined} status The last that could be read.
 * @param {unknown} statusError
 */
export function alarms(server, status, statusError) {
  const healths = server.generators.flatMap(({ name, health }) =>
    health ? [{ name, ...health }] : [],
  );
  /** @type {(key: "store_alarms" | "clock_steps" | "order_breaks") => string} */
  const counted = (key) =>
    healths
      .filter((health) => health[key] !== "0")
      .map((health) => `${health.name} ×${count(health[key])}`)
      .join(", ");
  /** @type {(test: (health: Health) => unknown) => string} */
  const named = (test) =>
    healths
      .filter(test)
      .map((health) => health.name)
      .join(", ");

  const lost = counted("store_alarms");
  const stalled = named((health) => !health.can_issue);
  const failing = named((health) => health.trouble);
  const trouble = healths.find((health) => health.trouble)?.trouble;
  const [steps, breaks] = [counted("clock_steps"), counted("order_breaks")];
  const titles = text.alarms;
  return [
    lost && alarm("bad", titles.storeAlarms, lost),
    !server.ready && alarm("bad", titles.notReady),
    stalled && alarm("bad", titles.cannotIssue, stalled),
    trouble && alarm("bad", titles.storeFailing, `${failing}: `, fromServer(trouble)),
    statusError instanceof Refusal &&
      alarm("warn", titles.noStatus, fromServer(statusError.message)),
    ...(status?.findings ?? []).map((found) => alarm("warn", titles.finding, fromServer(found))),
    steps && alarm("warn", titles.clockSteps, steps),
    breaks && alarm("warn", titles.orderBreaks, breaks),
  ].flatMap((each) => each || []);
}
