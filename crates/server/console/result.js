// Shows what the server made of an ID, and lets the user choose among its readings.

/** @import { Answer } from "./answer.js" */
/** @import { Reading } from "./replies.js" */
import { serialCheck } from "./advice.js";
import { keyOf } from "./answer.js";
import { lastPick, pick } from "./choices.js";
import { aside, byId, element, fill } from "./dom.js";
import { fromServer, problem, utcTime } from "./format.js";
import { text } from "./language.js";
import { bitsAndLegend, layoutName, summary, warnings } from "./reading.js";
import { findShard } from "./shard.js";

/**
 * @typedef {object} View
 * @property {Answer} answer
 * @property {Reading} [reading]
 * @property {"likeliest" | "outranked" | "remembered" | "chosen"} why Why that reading is shown.
 */

const result = byId("result", HTMLElement);
const candidates = byId("candidates", HTMLFieldSetElement);

/** @type {View | undefined} */
let shown;
/** Replies can overtake each other, and only the latest question's counts. */
let latest = 0;

export function clearResult() {
  shown = undefined;
  latest += 1;
  result.classList.remove("filled");
  candidates.hidden = true;
  for (const id of ["summary", "bits", "candidates"]) fill(byId(id, HTMLElement));
}

/** @param {Answer} answer */
export async function showAnswer(answer) {
  const { readings, typed } = answer;
  const earlier = readings.find((each) => keyOf(each) === lastPick());
  // Enter in the box for the shards must not undo a choice.
  const isChosen = shown?.why === "chosen" && shown.answer.typed === typed;
  // A choice for another ID settles nothing if a generator reads this one nearer to now.
  const ahead = earlier ? readings.slice(0, readings.indexOf(earlier)) : [];
  const isOutranked = ahead.some((each) => each.generator && each.unix_ms !== earlier?.unix_ms);
  const kept = isChosen ? "chosen" : isOutranked ? "outranked" : "remembered";
  /** @type {View} */
  const view = { answer, reading: earlier ?? readings[0], why: earlier ? kept : "likeliest" };
  // What is probably a mistyped serial is shown as something else only on request.
  if (answer.mistyped && !isChosen) view.reading = undefined;
  if (await show(view)) listCandidates(view);
}

/**
 * The readings that may be right. A preset does not compete with a generator that is likelier.
 * @param {View} view
 */
function contenders({ answer: { readings }, reading, why }) {
  if (reading && isSettled(why)) return [reading];
  if (!readings[0]?.generator) return readings;
  return readings.filter((each) => each.generator || each === reading);
}

/** @param {View["why"]} why */
const isSettled = (why) => why === "chosen" || why === "remembered";

/**
 * Changes the ID and its shard together. It gives false if a later question has come.
 * @param {View} view
 */
async function show(view) {
  const { answer, reading } = view;
  shown = view;
  const turn = ++latest;
  const shard = reading ? await findShard(answer, contenders(view)) : [];
  if (turn !== latest) return false;
  // Readings of one time share their doubts, and the server lists them on the first.
  const first = answer.readings.find((each) => each.unix_ms === reading?.unix_ms);
  const flags = [...(answer.flags ?? []), ...(first?.flags ?? [])];
  const saidOtherwise = ["ambiguous", answer.mistyped && "implausible"];
  result.classList.add("filled");
  fill(
    byId("summary", HTMLElement),
    Boolean(answer.error) && problem(answer.error),
    answer.mistyped && mistyped(answer.mistyped),
    oneOfSeveral(view),
    ...warnings(flags.filter((flag) => !saidOtherwise.includes(flag))),
    reading && summary(reading, answer.encoding, shard),
  );
  fill(byId("bits", HTMLElement), ...(reading ? bitsAndLegend(reading) : []));
  return true;
}

/** @param {string} message */
function mistyped(message) {
  const check = text.serialChecks[serialCheck(message) ?? "template"];
  return element("p", { class: "notice bad" }, element("strong", {}, check), " ", fromServer(message));
}

/** @param {View} view */
function oneOfSeveral(view) {
  const { answer, reading, why } = view;
  if (!reading || answer.readings.length < 2) return undefined;
  const isOpen = contenders(view).length > 1;
  const words = why === "likeliest" && !isOpen ? text.several.onlyGenerator : text.several[why];
  return element(
    "p",
    { id: "several", class: `notice ${isOpen ? "warn" : "plain"}` },
    element("strong", {}, text.oneOf(answer.readings.length)),
    " ",
    words(reading.generator ?? reading.layout),
    " ",
    element("a", { href: "#candidates" }, text.seeReadings),
  );
}

/** @param {View} view */
function listCandidates({ answer, reading: current, why }) {
  const choices = answer.readings.map((reading) => {
    const radio = element("input", { type: "radio", name: "candidate" });
    // A guess is left unchecked, so that it can be confirmed.
    radio.checked = reading === current && isSettled(why);
    radio.addEventListener("change", () => {
      pick(keyOf(reading));
      void show({ answer, reading, why: "chosen" });
    });
    const name = element("span", { class: "name" }, ...layoutName(reading));
    return element("label", {}, radio, name, aside(when(reading)));
  });
  candidates.hidden = choices.length < (current ? 2 : 1);
  candidates.replaceChildren(
    element("legend", {}, text.candidates),
    element("p", { class: "quiet" }, text.candidatesHelp),
    ...choices,
  );
}

/** @param {Reading} reading */
function when({ date, zone, time }) {
  if (date) return `${date.replace("T", " ")} ${zone}`;
  return utcTime(time ?? "").replace(/\.\d+$/, "");
}
