// The inspector's form: asks the server about an ID, and lets the user choose among its readings.

/** @import { Query } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Generator, Reading, Routed } from "./replies.js" */
import * as api from "./api.js";
import { aside, byId, element, fill, offer } from "./dom.js";
import { problem, reason, utcTime } from "./format.js";
import { text } from "./language.js";
import { bitsAndLegend, layoutName, summary, warnings } from "./reading.js";

/**
 * What the server made of an ID.
 * @typedef {object} Answer
 * @property {string} typed
 * @property {Query} choice The layout or generator that was named; empty for a guess.
 * @property {string} encoding
 * @property {Reading[]} readings
 * @property {boolean} [isGuess]
 * @property {string[]} [flags] Those that hold in any layout.
 * @property {unknown} [error]
 */

/** No generator can have this name. */
const OWN_LAYOUT = "*";

const form = byId("inspect-form", HTMLFormElement);
const result = byId("result", HTMLElement);
const candidates = byId("candidates", HTMLFieldSetElement);
const readAs = byId("read-as", HTMLSelectElement);
const encodings = byId("encoding", HTMLSelectElement);
const input = (/** @type {string} */ id) => byId(id, HTMLInputElement);

/** @type {{ answer: Answer, reading?: Reading } | undefined} */
let shown;
/** Replies can overtake each other, and only the latest question's counts. */
let [latestDecode, latestRoute] = [0, 0];
/** Whether a sample set "Read as", and not the user. */
let isChoiceBorrowed = false;

export function startInspector() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void inspect();
  });
  input("id").addEventListener("input", () => {
    if (isChoiceBorrowed) choose("");
  });
  readAs.addEventListener("change", () => {
    choose(readAs.value);
    if (readAs.value !== OWN_LAYOUT) void inspect();
  });
  encodings.addEventListener("change", () => void inspect());
  for (const id of ["shards", "interleave"]) {
    input(id).addEventListener("change", () => void (shown && show(shown.answer, shown.reading)));
  }
}

/** @param {Generator[]} generators */
export function offerLayouts(generators) {
  /** @type {[string, string][]} */
  const named = generators.map(({ name }) => [name, name]);
  offer(readAs, [["", text.automatic], ...named, [OWN_LAYOUT, text.ownLayout]]);
}

/**
 * @param {string} id
 * @param {string} generator
 */
export async function inspectSample(id, generator) {
  input("id").value = id;
  encodings.value = "";
  choose(generator);
  isChoiceBorrowed = true;
  await inspect();
  result.focus({ preventScroll: true });
  form.scrollIntoView();
}

/** @param {string} value */
function choose(value) {
  readAs.value = value;
  isChoiceBorrowed = false;
  byId("own-layout", HTMLElement).hidden = value !== OWN_LAYOUT;
}

/** @returns {Query} */
function namedChoice() {
  if (readAs.value !== OWN_LAYOUT) return { generator: readAs.value };
  return Object.fromEntries(["layout", "epoch", "tick"].map((id) => [id, input(id).value.trim()]));
}

async function inspect() {
  const typed = input("id").value.trim();
  if (!typed) return;
  const turn = ++latestDecode;
  const answer = await decode(typed, namedChoice());
  if (turn !== latestDecode) return;
  // Enter in the box for the shards must not undo the choice of a layout.
  const before = shown?.answer.typed === typed ? shown.reading : undefined;
  const same = answer.readings.find(
    (each) => each.layout === before?.layout && each.generator === before.generator,
  );
  const reading = same ?? answer.readings[0];
  listCandidates(answer, reading);
  await show(answer, reading);
}

/**
 * Takes the first encoding that the server accepts, or else the first one's refusal.
 * @type {(typed: string, choice: Query) => Promise<Answer>}
 */
async function decode(typed, choice) {
  /** @type {Answer | undefined} */
  let refused;
  for (const { value: encoding } of encodings.value ? [encodings] : encodings.options) {
    if (!encoding) continue;
    const asked = { typed, choice, encoding };
    try {
      const decoded = await api.decode(typed, { ...choice, encoding });
      if (!("candidates" in decoded)) return { ...asked, readings: [decoded] };
      const readings = decoded.candidates.flatMap((each) => [each, ...(each.also ?? [])]);
      return { ...asked, readings, isGuess: true, flags: decoded.flags };
    } catch (error) {
      refused ??= { ...asked, readings: [], error };
      if (!api.isRefusal(error, "invalid-input")) break;
    }
  }
  return refused ?? { typed, choice, encoding: "", readings: [] };
}

/** @type {(answer: Answer, chosen: Reading | undefined) => void} */
function listCandidates(answer, chosen) {
  const choices = (answer.isGuess ? answer.readings : []).map((reading) => {
    const radio = element("input", { type: "radio", name: "candidate" });
    radio.checked = reading === chosen;
    radio.addEventListener("change", () => void show(answer, reading));
    const name = element("span", { class: "name" }, ...layoutName(reading));
    const toTheSecond = utcTime(reading.time ?? "").replace(/\.\d+$/, "");
    return element("label", {}, radio, name, aside(toTheSecond));
  });
  candidates.hidden = choices.length === 0;
  candidates.replaceChildren(
    element("legend", {}, text.candidates),
    element("p", { class: "quiet" }, text.candidatesHelp),
    ...choices,
  );
}

/** @type {(answer: Answer, reading: Reading | undefined) => Promise<void>} */
async function show(answer, reading) {
  shown = { answer, reading };
  const turn = ++latestRoute;
  const shard = await findShard(answer, reading);
  if (turn !== latestRoute) return;
  // Readings of one time share their doubts, and the server lists them on the first.
  const first = answer.readings.find((each) => each.unix_ms === reading?.unix_ms);
  result.classList.add("filled");
  fill(
    byId("summary", HTMLElement),
    Boolean(answer.error) && problem(answer.error),
    ...warnings([...(answer.flags ?? []), ...(first?.flags ?? [])]),
    shard && summary(reading, answer.encoding, shard),
  );
  fill(byId("bits", HTMLElement), ...(reading ? bitsAndLegend(reading) : []));
}

/**
 * A counter's numbers have a shard though they have no reading, so a named generator is asked too.
 * @type {(answer: Answer, reading: Reading | undefined) => Promise<Child[] | undefined>}
 */
async function findShard({ typed, choice, encoding }, reading) {
  const shards = input("shards").value.trim();
  if (!shards) return reading && [aside(text.giveShards)];
  if (!reading && !choice.generator) return undefined;
  const subject = reading
    ? { ...layoutOf(reading, choice), id: reading.id }
    : { ...choice, encoding, id: typed };
  const interleave = input("interleave").checked ? "true" : "";
  try {
    return place(await api.route({ ...subject, shards, interleave }));
  } catch (error) {
    return [element("span", { class: "refused" }, reason(error))];
  }
}

/** @type {(reading: Reading, choice: Query) => Query} */
function layoutOf({ generator, layout }, choice) {
  if (generator) return { generator };
  return Object.values(choice).some(Boolean) ? choice : { layout };
}

/** @param {Routed} routed */
function place({ shard, database, table }) {
  return [element("strong", {}, shard), database && table && aside(text.place(database, table))];
}
