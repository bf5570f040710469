// The fleet: joins what this server says each second with what the store says now and then.

/** @import { Server, Status } from "./replies.js" */
import { alarms } from "./alarms.js";
import * as api from "./api.js";
import { Card } from "./card.js";
import { byId, element, fill } from "./dom.js";
import { fromServer } from "./format.js";
import { lookUp, text } from "./language.js";
import { Poll } from "./poll.js";
import { Rates } from "./rates.js";

const STATUS_EVERY_MS = 15_000;

const section = byId("fleet", HTMLElement);
const state = byId("state", HTMLElement);
const unreachable = byId("unreachable", HTMLElement);
let rates = new Rates();
/** @type {Map<string, Card>} */
let cards = new Map();
/** @type {Server | undefined} */
let server;
/** @type {Status | undefined} */
let status;
/** @type {unknown} */
let statusError;
/** So that a late reply to an earlier token is not shown. */
let timesCleared = 0;

const statusPoll = new Poll(async () => {
  const askedAfter = timesCleared;
  try {
    const latest = await api.status();
    if (askedAfter === timesCleared) [status, statusError] = [latest, undefined];
  } catch (error) {
    if (askedAfter === timesCleared) statusError = error;
  }
  draw();
  return STATUS_EVERY_MS;
});

/**
 * What the store's status depends on. When it changes, the status is read at once.
 * @param {Server | undefined} it
 */
function outline(it) {
  const open = it?.generators.filter((each) => each.open);
  const each = open?.map(({ name, health }) => [
    name,
    health?.node,
    !health?.trouble,
    !health?.pause,
  ]);
  return JSON.stringify([it?.started, each]);
}

/** @param {Server} latest */
export function showFleet(latest) {
  if (outline(latest) !== outline(server)) statusPoll.start();
  server = latest;
  rates.add(latest);
  markUnreachable(false);
  draw();
}

/** Keeps the last figures in sight, marked as old. */
export function showUnreachable() {
  statusPoll.stop();
  server = undefined;
  markUnreachable(true);
  showState("bad", text.unreachable);
}

/** Forgets what was read with a token that no longer works. */
export function clearFleet() {
  statusPoll.stop();
  timesCleared += 1;
  server = status = statusError = undefined;
  markUnreachable(false);
  rates = new Rates();
  cards = new Map();
  for (const id of ["state", "version", "store", "alarms", "cards"]) fill(byId(id, HTMLElement));
}

/** @param {boolean} isUnreachable */
function markUnreachable(isUnreachable) {
  unreachable.hidden = !isUnreachable;
  section.classList.toggle("stale", isUnreachable);
}

/** @type {(level: string, words: string) => void} */
function showState(level, words) {
  fill(state, element("a", { class: `pill ${level}`, href: "#fleet" }, words));
}

function draw() {
  if (!server) return;
  const found = alarms(server, status, statusError);
  const level = found.some((each) => each.classList.contains("bad")) ? "bad" : "warn";
  if (found.length > 0) showState(level, text.alarmCount(found.length));
  else showState("good", text.healthy);
  fill(byId("alarms", HTMLElement), ...found);
  fill(byId("version", HTMLElement), server.version);
  byId("restricted", HTMLElement).hidden = !server.restricted;
  drawStore();
  drawCards(server);
}

function drawStore() {
  const parts = status && [
    `${text.store} `,
    element("code", {}, status.store.location),
    ` · ${lookUp(text.durability, status.store.durability)}`,
    Boolean(statusError) && ` · ${text.statusIsOld}`,
  ];
  const failover = status?.store.failover;
  const cost = failover ? [element("br", {}), text.failover, fromServer(failover)] : [];
  fill(byId("store", HTMLElement), ...(parts ?? []), ...cost);
}

/** @param {Server} server */
function drawCards({ generators }) {
  const open = new Map(generators.filter((each) => each.open).map((each) => [each.name, each]));
  const reports = new Map(status?.generators.map((each) => [each.name, each]));
  const names = new Set([...open.keys(), ...reports.keys()]);
  cards = new Map([...names].map((name) => [name, cards.get(name) ?? new Card(name)]));
  for (const [name, card] of cards) card.show(open.get(name), reports.get(name), rates.of(name));

  const list = byId("cards", HTMLElement);
  const roots = [...cards.values()].map((card) => card.root);
  const isInOrder = roots.every((root, place) => list.children[place] === root);
  if (!isInOrder || list.children.length !== roots.length) list.replaceChildren(...roots);
}
