// Turns the server's running counts into rates.

/** @import { Server } from "./replies.js" */
/** @typedef {{ fromMs: number, toMs: number, perSecond: number }} Step By the server's uptime. */

export const WINDOW_MS = 60_000;
/** A shorter step would make one request look like a burst. */
const SHORTEST_STEP_MS = 500;
/** A longer one means that nobody was watching, and is left as a gap. */
const LONGEST_STEP_MS = 10_000;

export class Rates {
  /** @type {Server | undefined} */
  #last;
  /** @type {Map<string, Step[]>} */
  #steps = new Map();

  /** @param {Server} server */
  add(server) {
    // After a restart, or from another server, the counts have nothing to do with the last.
    const last = this.#last?.started === server.started ? this.#last : undefined;
    const [fromMs, toMs] = [Number(last?.uptime_ms), Number(server.uptime_ms)];
    if (last && toMs - fromMs < SHORTEST_STEP_MS) return;

    const before = new Map(last?.generators.map((each) => [each.name, BigInt(each.ids_issued)]));
    const steps = new Map();
    for (const { name, ids_issued } of server.generators) {
      const earlier = before.get(name);
      if (earlier === undefined || BigInt(ids_issued) < earlier) continue;
      const kept = this.of(name).filter((step) => step.toMs > toMs - WINDOW_MS);
      const perSecond = (Number(BigInt(ids_issued) - earlier) * 1000) / (toMs - fromMs);
      if (toMs - fromMs <= LONGEST_STEP_MS) kept.push({ fromMs, toMs, perSecond });
      steps.set(name, kept);
    }
    this.#steps = steps;
    this.#last = server;
  }

  /** @param {string} generator */
  of(generator) {
    return this.#steps.get(generator) ?? [];
  }
}
