// How the user wants IDs read. It outlasts a reload, but not the token.

/** @import { Query } from "./api.js" */
/** @import { Generator } from "./replies.js" */
import { OWN_LAYOUT, presetKey } from "./answer.js";
import { byId, element, fill } from "./dom.js";
import { text } from "./language.js";
import { presets, textFormats } from "./layouts.js";
import { recall, remember } from "./session.js";

const OWN_FIELDS = ["layout", "epoch", "tick"];
const TYPED = [...OWN_FIELDS, "shards"];

const readAs = byId("read-as", HTMLSelectElement);
const input = (/** @type {string} */ id) => byId(id, HTMLInputElement);

/** What the user chose under "Read as". */
let own = "";
/** The generator of a sample, which holds for that sample only. */
let borrowed = "";
/** The reading that the user last picked among several. */
let picked = "";
/** @type {Generator[]} */
let offered = [];

export function startChoices() {
  const kept = new URLSearchParams(recall("choices"));
  own = kept.get("read-as") ?? "";
  picked = kept.get("picked") ?? "";
  for (const id of TYPED) input(id).value = kept.get(id) ?? "";
  input("interleave").checked = kept.has("interleave");

  readAs.addEventListener("change", () => {
    [own, borrowed, picked] = [readAs.value, "", ""];
    showChoice();
    save();
  });
  for (const id of [...TYPED, "interleave"]) input(id).addEventListener("input", save);
}

function save() {
  const typed = Object.fromEntries(TYPED.map((id) => [id, input(id).value]));
  const all = { ...typed, interleave: shards().interleave, "read-as": own, picked };
  remember("choices", String(new URLSearchParams(Object.entries(all).filter(([, it]) => it))));
}

export function forgetChoices() {
  own = borrowed = picked = "";
  byId("inspect-form", HTMLFormElement).reset();
  offerLayouts([]);
  save();
}

/** @param {Generator[]} generators */
export function offerLayouts(generators) {
  offered = generators;
  /** @type {(value: string, label: string) => HTMLElement} */
  const option = (value, label) => element("option", { value }, label);
  /** @type {(label: string, names: string[], key?: typeof presetKey) => HTMLElement} */
  const group = (label, names, key = String) =>
    element("optgroup", { label }, ...names.map((name) => option(key(name), name)));
  const before = [...readAs.children];
  fill(
    readAs,
    option("", text.automatic),
    option(OWN_LAYOUT, text.ownLayout),
    group(text.generators, generators.map(({ name }) => name)),
    group(text.presets, presets, presetKey),
    group(text.textFormats, textFormats, presetKey),
  );
  // Setting the value at each poll would disturb someone who has the list open.
  if ([...readAs.children].some((child, place) => child !== before[place])) showChoice();
}

function showChoice() {
  readAs.value = borrowed || own;
  if (readAs.selectedIndex < 0) readAs.value = "";
  byId("own-layout", HTMLElement).hidden = readAs.value !== OWN_LAYOUT;
}

/** @param {string} generator Empty, to go back to the user's own choice. */
export function borrow(generator) {
  borrowed = generator;
  showChoice();
}

export const lastPick = () => picked;

/** @param {string} key */
export function pick(key) {
  picked = key;
  save();
}

/** @returns {Query} */
export function namedChoice() {
  const { value } = readAs;
  if (value === OWN_LAYOUT) {
    return Object.fromEntries(OWN_FIELDS.map((id) => [id, input(id).value.trim()]));
  }
  return value.startsWith(OWN_LAYOUT) ? { layout: value.slice(OWN_LAYOUT.length) } : { generator: value };
}

/** @param {string | undefined} generator */
export const hasPlan = (generator) => offered.some((each) => each.name === generator && each.shards);

/** A UUID or the like does not say which generator made it, so its plan has to be chosen. */
export const hasPlanForText = () => offered.some((each) => each.shards && !each.integers);

/** As if the user had emptied the box, so that the ID is routed again. */
export function dropCount() {
  input("shards").value = "";
  input("shards").dispatchEvent(new Event("input"));
  input("shards").focus();
}

export const shards = () => ({
  shards: input("shards").value.trim(),
  interleave: input("interleave").checked ? "true" : "",
});
