// Starts the page, and asks the server how it is doing each second.

import * as api from "./api.js";
import { offerLayouts } from "./choices.js";
import { byId } from "./dom.js";
import { clearFleet, showFleet, showUnreachable } from "./fleet.js";
import { clearInspector, startInspector } from "./inspect.js";
import { translatePage } from "./language.js";
import { Poll } from "./poll.js";
import { clearPublic, offerPublic, startPublic } from "./public.js";
import { clearSamples, offerSamples, startSamples } from "./samples.js";
import { askForToken, startToken, tokenFault } from "./token.js";

const EVERY_MS = 1000;

const content = byId("content", HTMLElement);
const poll = new Poll(async () => {
  await api.generators().then(show, showFailure);
  return EVERY_MS;
});

/** @param {import("./replies.js").Server} server */
function show(server) {
  offerLayouts(server.generators);
  offerPublic(server.generators);
  offerSamples(server.generators);
  showFleet(server);
  if (!content.hidden) return;
  content.hidden = false;
  byId("id", HTMLInputElement).focus({ preventScroll: true });
}

/** @param {unknown} error */
function showFailure(error) {
  if (!tokenFault(error)) return showUnreachable();
  clear();
  askForToken(error);
}

/** Nothing that one token showed is left for the next. */
function clear() {
  poll.stop();
  content.hidden = true;
  clearFleet();
  clearInspector();
  clearPublic();
  clearSamples();
}

translatePage();
startInspector();
startPublic();
startSamples();
startToken(() => poll.start(), clear);
poll.start();
