// Asks for a token, and keeps it for as long as the tab lives.

import * as api from "./api.js";
import { byId, element, fill } from "./dom.js";
import { reason } from "./format.js";
import { text } from "./language.js";
import { recall, remember } from "./session.js";

const form = byId("token-form", HTMLFormElement);
const input = byId("token", HTMLInputElement);
const forget = byId("forget", HTMLButtonElement);
const trouble = byId("token-problem", HTMLElement);

let token = "";

/**
 * What is wrong with the token, if that is why the list of generators was refused.
 * @param {unknown} error
 */
export function tokenFault(error) {
  if (api.isRefusal(error, "forbidden")) return text.metricsToken;
  return api.isRefusal(error, "unauthenticated") ? text.wrongToken : undefined;
}

/** @param {unknown} error */
const notice = (error) => element("p", { class: "notice bad" }, tokenFault(error) ?? reason(error));

/** @param {string} value */
function keep(value) {
  token = value;
  api.sendToken(value);
  forget.hidden = !value;
  remember("token", value);
}

/**
 * @param {() => void} onAccepted
 * @param {() => void} onForgotten
 */
export function startToken(onAccepted, onForgotten) {
  keep(recall("token"));
  forget.addEventListener("click", () => {
    keep("");
    onForgotten();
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
      fill(trouble, notice(error));
      input.select();
      return;
    }
    keep(offered);
    form.reset();
    form.hidden = true;
    onAccepted();
  });
}

/** @param {unknown} error */
export function askForToken(error) {
  fill(trouble, token && notice(error));
  keep("");
  form.hidden = false;
  input.focus();
}
