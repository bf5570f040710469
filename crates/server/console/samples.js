// Issues a few real IDs to look at.

/** @import { Generator } from "./replies.js" */
import * as api from "./api.js";
import { byId, element, offer } from "./dom.js";
import { problem } from "./format.js";
import { inspectSample } from "./inspect.js";

const COUNT = "3";

const select = byId("sample-generator", HTMLSelectElement);
const keyLabel = byId("key-label", HTMLElement);
const output = byId("samples", HTMLElement);

/** @type {Generator[]} */
let offered = [];
let isIssuing = false;
/** So that a late reply to an earlier token is not shown. */
let timesCleared = 0;

export function startSamples() {
  select.addEventListener("change", showKeyBox);
  byId("sample-form", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    if (!isIssuing) void issue(select.value);
  });
}

/** @param {Generator[]} generators */
export function offerSamples(generators) {
  // The open ones first: a sample of another would open it, and may take a node ID.
  offered = [...generators].sort((one, other) => Number(other.open) - Number(one.open));
  offer(select, offered.map(({ name }) => [name, name]));
  showKeyBox();
}

export function clearSamples() {
  timesCleared += 1;
  byId("sample-form", HTMLFormElement).reset();
  offerSamples([]);
  output.replaceChildren();
}

function showKeyBox() {
  keyLabel.hidden = !offered.find(({ name }) => name === select.value)?.takes_key;
}

/** @param {string} generator */
async function issue(generator) {
  const key = keyLabel.hidden ? "" : byId("key", HTMLInputElement).value;
  isIssuing = true;
  output.ariaBusy = "true";
  const askedAfter = timesCleared;
  const shown = await api.issue(generator, { count: COUNT, key }).then(
    ({ ids }) => ids.map((id) => sample(id, generator)),
    (error) => [problem(error)],
  );
  if (askedAfter === timesCleared) output.replaceChildren(...shown);
  isIssuing = false;
  output.ariaBusy = "false";
}

/** @type {(id: string, generator: string) => HTMLElement} */
function sample(id, generator) {
  const button = element("button", { type: "button" }, element("code", {}, id));
  button.addEventListener("click", () => void inspectSample(id, generator));
  return button;
}
