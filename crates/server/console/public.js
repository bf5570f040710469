// Turns an ID into its public text, or back.

/** @import { Generator, PublicIds } from "./replies.js" */
import * as api from "./api.js";
import { byId, element, factRows, offer } from "./dom.js";
import { problem } from "./format.js";
import { inspectSample } from "./inspect.js";
import { text } from "./language.js";

const form = byId("public-form", HTMLFormElement);
const select = byId("public-generator", HTMLSelectElement);
const typed = byId("public-id", HTMLInputElement);
const output = byId("public-result", HTMLElement);

/** Replies can overtake each other, and only the latest question's counts. */
let latest = 0;

export function startPublic() {
  form.addEventListener("input", withdraw);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void convert(select.value, typed.value.trim());
  });
}

/** @param {Generator[]} generators */
export function offerPublic(generators) {
  const names = generators.filter((each) => each.integers).map(({ name }) => name);
  offer(select, names.map((name) => [name, name]));
  form.hidden = names.length === 0;
}

export function clearPublic() {
  withdraw();
  form.reset();
  offerPublic([]);
}

function withdraw() {
  latest += 1;
  output.replaceChildren();
}

/** @type {(generator: string, given: string) => Promise<void>} */
async function convert(generator, given) {
  if (!given) return;
  const turn = ++latest;
  // A public text always has letters.
  const parameter = /[a-z]/i.test(given) ? "public_id" : "id";
  const asked = api.convertPublic(generator, { [parameter]: given });
  const shown = await asked.then((reply) => bothForms(generator, reply), problem);
  if (turn === latest) output.replaceChildren(shown);
}

/** @type {(generator: string, reply: PublicIds) => HTMLElement} */
function bothForms(generator, { ids: [id = ""], public_ids: [publicId] }) {
  const inspect = element("button", { type: "button" }, text.inspect);
  inspect.addEventListener("click", () => void inspectSample(id, generator));
  const rows = factRows([
    [text.publicId, element("code", {}, publicId)],
    ["ID", element("code", {}, id), " ", inspect],
  ]);
  return element("dl", {}, ...rows);
}
