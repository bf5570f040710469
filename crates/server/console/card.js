// One generator of the fleet: what this server says of it, and what the store does.

/** @import { Fact } from "./dom.js" */
/** @import { Step } from "./rates.js" */
/** @import { Generator, Health, Holder, Report, ShardPlan } from "./replies.js" */
import { aside, element, factRows, fill, tableHead } from "./dom.js";
import { count, duration } from "./format.js";
import { text } from "./language.js";
import { plot } from "./plot.js";

/** With more, the list scrolls, and so has to take the focus. */
const HOLDERS_IN_VIEW = 5;

export class Card {
  #name;
  #kind = element("p", { class: "kind quiet" });
  #plot = element("div", { class: "plot" });
  #facts = element("dl", {});
  #holders = element("div", { class: "holders" });

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
    const title = element("div", { class: "title" }, element("h3", {}, name), this.#kind);
    const parts = [title, this.#plot, this.#facts, this.#holders];
    this.root = element("article", { class: "panel card", "aria-label": name }, ...parts);
  }

  /**
   * @param {Generator | undefined} here If it is open on this server.
   * @param {Report | undefined} report
   * @param {Step[]} steps
   */
  show(here, report, steps) {
    const kind = here?.kind ?? report?.kind;
    const shape = report?.layout ?? report?.template;
    const perKey = here?.per_key && ` · ${text.perKey}`;
    fill(this.#kind, kind, shape && shape !== kind && ` · ${shape}`, perKey);
    fill(this.#plot, ...(here ? plot(steps) : [element("p", { class: "quiet" }, text.notHere)]));
    fill(this.#facts, ...factRows([...facts(here, report), here?.shards && plan(here.shards)]));

    const holders = report?.holders ?? [];
    const scrolls = holders.length > HOLDERS_IN_VIEW;
    this.#holders.classList.toggle("scrolls", scrolls);
    if (scrolls) this.#holders.tabIndex = 0;
    else this.#holders.removeAttribute("tabindex");
    fill(this.#holders, holders.length > 0 && holderTable(this.#name, holders, here?.health?.node));
  }
}

/**
 * @param {Generator | undefined} here
 * @param {Report | undefined} report
 * @returns {(Fact | undefined)[]}
 */
function facts(here, report) {
  const { node_ids: all, free_node_ids: free, remaining } = report ?? {};
  const { reserved_ids: inHand, period_ends_in_ms: periodLeft } = here?.health ?? {};
  const openKeys = here?.health?.open_keys;
  // What is in hand and what is left differ from key to key.
  if (here?.per_key) {
    return [
      [text.issued, count(here.ids_issued)],
      [text.withoutStore, text.onlyOpenKeys],
      openKeys ? [text.openKeys, count(openKeys)] : undefined,
      periodLeft ? [text.periodEnds, text.within(duration(periodLeft))] : undefined,
    ];
  }
  return [
    here && [text.issued, count(here.ids_issued)],
    here && [text.withoutStore, withoutStore(here.health)],
    inHand ? [text.inHand, count(inHand)] : undefined,
    runsOut(here?.health, report),
    periodLeft ? [text.periodEnds, text.within(duration(periodLeft))] : undefined,
    remaining ? [text.remaining, count(remaining)] : undefined,
    all && free ? [text.freeNodes, text.partOf(count(free), count(all))] : undefined,
  ];
}

/** @type {(shards: ShardPlan) => Fact} */
const plan = (shards) => [text.shardPlan, shards.count ?? text.byTime, shards.interleave && aside(text.interleave)];

/** @param {Health | null} health */
function withoutStore(health) {
  if (!health) return text.needsNoStore;
  if (health.reserves_on_demand) return text.onDemand;
  return health.reserved_for_ms ? duration(health.reserved_for_ms) : text.unknownPace;
}

/** @type {(health: Health | null | undefined, report: Report | undefined) => Fact | undefined} */
function runsOut(health, report) {
  const term = health?.period_ends_in_ms ? text.periodRunsOut : text.runsOut;
  const day = report?.end?.split("T")[0];
  const span = health?.exhausted_in_ms && text.within(duration(health.exhausted_in_ms));
  if (span) return [term, span, day && aside(day)];
  if (day) return [term, day];
  if (!health) return undefined;
  return [term, health.period_ends_in_ms ? text.notAtThisRate : text.unknownPace];
}

/**
 * @param {string} name Generators can share a pool, so a holder may have opened another.
 * @param {Holder[]} holders
 * @param {string | null | undefined} ownNode
 */
function holderTable(name, holders, ownNode) {
  const hasNodes = holders.some((holder) => holder.node !== null);
  const rows = holders.map(({ generator, node, host, pid }) => {
    const isOwn = hasNodes && generator === name && node === ownNode;
    const note = isOwn ? text.thisServer : generator !== name && text.asGenerator(generator);
    return element(
      "tr",
      {},
      hasNodes && element("td", {}, node),
      element("td", { class: "text" }, element("bdi", {}, host), note && aside(note)),
      element("td", {}, pid),
    );
  });
  return element(
    "table",
    {},
    element("caption", {}, hasNodes ? text.nodeHolders : text.blockHolder),
    tableHead([...(hasNodes ? [text.node] : []), text.host, text.pid]),
    element("tbody", {}, ...rows),
  );
}
