// The inspector's form. What is shown below it always answers what stands in it.

import { decode, OWN_LAYOUT } from "./answer.js";
import { borrow, forgetChoices, namedChoice, startChoices } from "./choices.js";
import { byId } from "./dom.js";
import { clearResult, showAnswer } from "./result.js";

const form = byId("inspect-form", HTMLFormElement);
const readAs = byId("read-as", HTMLSelectElement);
const encodings = byId("encoding", HTMLSelectElement);
const input = (/** @type {string} */ id) => byId(id, HTMLInputElement);

/** Replies can overtake each other, and only the latest question's counts. */
let latest = 0;
/** Whether what stands in the form has been asked, and is not still being typed. */
let isAsked = false;

export function startInspector() {
  startChoices();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void inspect();
  });
  input("id").addEventListener("input", () => borrow(""));
  for (const id of ["id", "layout", "epoch", "tick"]) input(id).addEventListener("input", withdraw);
  readAs.addEventListener("change", () => {
    if (readAs.value === OWN_LAYOUT) withdraw();
    else void inspect();
  });
  encodings.addEventListener("change", () => void inspect());
  for (const id of ["shards", "interleave"]) {
    input(id).addEventListener("input", () => void (isAsked && inspect()));
  }
}

export function clearInspector() {
  withdraw();
  forgetChoices();
}

function withdraw() {
  latest += 1;
  isAsked = false;
  clearResult();
}

/**
 * @param {string} id
 * @param {string} generator
 */
export async function inspectSample(id, generator) {
  withdraw();
  input("id").value = id;
  encodings.value = "";
  borrow(generator);
  await inspect();
  byId("result", HTMLElement).focus({ preventScroll: true });
  form.scrollIntoView();
}

async function inspect() {
  const typed = input("id").value.trim();
  if (!typed) return;
  isAsked = true;
  const turn = ++latest;
  const tried = (encodings.value ? [encodings] : [...encodings.options]).map(({ value }) => value);
  const answer = await decode(typed, namedChoice(), tried.filter(Boolean));
  if (turn === latest) await showAnswer(answer);
}
