// Starts the page, and asks the server how it is doing each second.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { clearFleet, showFleet, showUnreachable } from "./fleet.js";
import { offerLayouts, startInspector } from "./inspect.js";
import { translatePage } from "./language.js";
import { Poll } from "./poll.js";
import { offerSamples, startSamples } from "./samples.js";
import { askForToken, startToken } from "./token.js";

const EVERY_MS = 1000;

const content = byId("content", HTMLElement);
const poll = new Poll(async () => {
  await api.generators().then(show, showFailure);
  return EVERY_MS;
});

/** @param {import("./replies.js").Server} server */
function show(server) {
  offerLayouts(server.generators);
  offerSamples(server.generators);
  showFleet(server);
  if (!content.hidden) return;
  content.hidden = false;
  byId("id", HTMLInputElement).focus({ preventScroll: true });
}

/** @param {unknown} error */
function showFailure(error) {
  if (!api.isRefusal(error, "unauthenticated")) return showUnreachable();
  poll.stop();
  content.hidden = true;
  clearFleet();
  askForToken();
}

translatePage();
startInspector();
startSamples();
startToken(() => poll.start());
poll.start();
