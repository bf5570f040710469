// Asks for a token, and keeps it for as long as the tab lives.

import * as api from "./api.js";
import { byId, element, fill } from "./dom.js";
import { problem } from "./format.js";
import { text } from "./language.js";

/** Servers under different prefixes of one origin share the storage, but not their tokens. */
const KEY = `nivid-token ${location.pathname}`;

const form = byId("token-form", HTMLFormElement);
const input = byId("token", HTMLInputElement);
const forget = byId("forget", HTMLButtonElement);
const trouble = byId("token-problem", HTMLElement);
const wrongToken = () => element("p", { class: "notice bad" }, text.wrongToken);

let token = "";

/** `undefined` where the browser forbids it: then the token lasts until the page is left. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

/** @param {string} value */
function keep(value) {
  token = value;
  api.sendToken(value);
  forget.hidden = !value;
  if (value) storage()?.setItem(KEY, value);
  else storage()?.removeItem(KEY);
}

/** @param {() => void} onAccepted */
export function startToken(onAccepted) {
  keep(storage()?.getItem(KEY) ?? "");
  forget.addEventListener("click", () => {
    keep("");
    location.reload();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const offered = input.value.trim();
    fill(trouble);
    try {
      api.sendToken(offered);
      await api.generators();
    } catch (error) {
      fill(trouble, api.isRefusal(error, "unauthenticated") ? wrongToken() : problem(error));
      input.select();
      return;
    }
    keep(offered);
    form.reset();
    form.hidden = true;
    onAccepted();
  });
}

export function askForToken() {
  fill(trouble, token && wrongToken());
  keep("");
  form.hidden = false;
  input.focus();
}
