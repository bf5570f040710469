// What needs attention, the gravest first, and what to do about each.

/** @import { Generator, Health, Server, Status } from "./replies.js" */
import { troubleOf } from "./advice.js";
import { Refusal } from "./api.js";
import { element } from "./dom.js";
import { count, fromServer } from "./format.js";
import { text } from "./language.js";

/**
 * @typedef {object} Alarm
 * @property {"bad" | "warn"} level
 * @property {keyof typeof text.alarms} title
 * @property {keyof typeof text.advice} advice
 * @property {string[]} [about] The generators.
 * @property {string[]} [said] The server's own words.
 */

/** An alarm names so many generators or findings, and counts the rest. */
const MOST_NAMED = 8;

/** @param {Alarm} alarm */
function draw({ level, title, advice, about = [], said = [] }) {
  const rest = about.length - MOST_NAMED;
  const names = about.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? text.andMore(rest) : "");
  // Commands and settings stand in backticks.
  const steps = text.advice[advice]
    .split("`")
    .map((part, place) => (place % 2 ? element("code", {}, part) : part));
  return element(
    "div",
    { class: `notice ${level}` },
    element("strong", {}, text.alarms[title]),
    names && element("p", {}, names),
    element("p", { class: "advice" }, ...steps),
    ...said.slice(0, MOST_NAMED).map((words) => element("p", { class: "said" }, fromServer(words))),
    said.length > MOST_NAMED && element("p", { class: "said" }, text.andMore(said.length - MOST_NAMED)),
  );
}

/**
 * A generator learns of a pause first. The status knows of one that no open generator has met.
 * @type {(server: Server, status: Status | undefined) => Alarm[]}
 */
function pause(server, status) {
  const health = server.generators.find((each) => each.health?.pause)?.health;
  const moved = status?.store.moved_to ?? (health?.store_moved && health.pause);
  if (moved) return [{ level: "bad", title: "moved", advice: "moved", said: [moved] }];
  const said = health?.pause ?? status?.store.pause;
  return said ? [{ level: "bad", title: "paused", advice: "paused", said: [said] }] : [];
}

/**
 * One alarm for each kind of trouble that the generators have.
 * @type {(title: Alarm["title"], generators: Generator[]) => Alarm[]}
 */
function byTrouble(title, generators) {
  /** @type {Map<string, Alarm>} */
  const found = new Map();
  for (const { name, health } of generators) {
    const said = health?.trouble ? [health.trouble] : [];
    const advice = health?.trouble ? troubleOf(health.trouble) : "stalled";
    if (!found.has(advice)) found.set(advice, { level: "bad", title, advice, about: [], said });
    found.get(advice)?.about?.push(name);
  }
  return [...found.values()];
}

/**
 * @param {Generator[]} generators
 * @param {keyof Health & keyof typeof text.alarms & keyof typeof text.advice} key
 * @returns {Alarm[]}
 */
function counted(generators, key) {
  const about = generators.flatMap(({ name, health }) =>
    health && health[key] !== "0" ? `${name} ×${count(health[key])}` : [],
  );
  return about.length > 0 ? [{ level: "warn", title: key, advice: key, about }] : [];
}

/**
 * One alarm for each kind of finding.
 * @type {(findings: string[]) => Alarm[]}
 */
const byKind = (findings) =>
  [...new Set(findings.map(troubleOf))].map((advice) => {
    const said = findings.filter((each) => troubleOf(each) === advice);
    return { level: "warn", title: "finding", advice, said };
  });

/**
 * @param {Server} server
 * @param {Status | undefined} status The last that could be read.
 * @param {unknown} statusError
 */
export function alarms(server, status, statusError) {
  const open = server.generators.filter((each) => each.open);
  const closed = server.generators.filter((each) => !each.open && each.health?.trouble);
  const stalled = open.filter(({ health }) => health && !health.can_issue);
  const failing = open.filter(({ health }) => health?.can_issue && health.trouble);

  const found = pause(server, status);
  // The status has the pause among its findings too.
  const findings = byKind(status?.findings ?? []).filter(({ advice }) => advice !== found[0]?.advice);
  if (!server.ready) found.push({ level: "bad", title: "notReady", advice: "notReady" });
  found.push(
    ...byTrouble("cannotOpen", closed),
    ...byTrouble("cannotIssue", stalled),
    ...byTrouble("storeFailing", failing),
  );
  if (statusError instanceof Refusal) {
    const advice = troubleOf(`${statusError.code}: ${statusError.message}`);
    found.push({ level: "warn", title: "noStatus", advice, said: [statusError.message] });
  }
  if (server.reload_failed) found.push({ level: "warn", title: "reload", advice: "reload" });
  found.push(
    ...findings,
    ...counted(open, "store_alarms"),
    ...counted(open, "clock_steps"),
    ...counted(open, "order_breaks"),
  );
  return found.map(draw);
}
