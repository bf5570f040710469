// Calls to the server. Paths are relative, so that the page works under a proxy's prefix.

/** @import { Decoded, PublicIds, Routed, Server, Status } from "./replies.js" */
/** @typedef {Record<string, string>} Query Empty values are left out. */

/** Longer than the server waits for its store, so that its error arrives. */
const PATIENT_MS = 20_000;
const BRIEF_MS = 5_000;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

let token = "";

/** The server's own answer of no. Any other error means that it was not reached. */
export class Refusal extends Error {
  /** @param {{ code: string, detail: string }} problem */
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export const isRefusal = (error, code) => error instanceof Refusal && error.code === code;

/** @param {string} value */
export function sendToken(value) {
  // A header takes only bytes. Other text would fail here, and not be refused as a wrong token.
  token = String.fromCharCode(...new TextEncoder().encode(value));
}

/**
 * Every number becomes a string first, because JSON.parse rounds above 2^53.
 * @param {string} text
 */
function parseExactly(text) {
  return JSON.parse(text.replace(STRING_OR_NUMBER, (it) => (it.startsWith('"') ? it : `"${it}"`)));
}

/**
 * @param {string} path
 * @param {{ query?: Query, method?: string, waitMs?: number }} options
 */
async function call(path, { query = {}, method = "GET", waitMs = BRIEF_MS } = {}) {
  const url = new URL(path, document.baseURI);
  url.search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  const headers = new Headers({ accept: "application/json" });
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(url, { method, headers, signal: AbortSignal.timeout(waitMs) });
  const text = await response.text();
  if (response.ok) return parseExactly(text);
  if (response.headers.get("content-type") === "application/problem+json") {
    throw new Refusal(JSON.parse(text));
  }
  throw new Error(`HTTP ${response.status}`);
}

/** @type {() => Promise<Server>} */
export const generators = () => call("v1/generators");

/** @type {() => Promise<Status>} */
export const status = () => call("v1/status", { waitMs: PATIENT_MS });

/** @type {(id: string, query: Query) => Promise<Decoded>} */
export const decode = (id, query) =>
  call(`v1/decode/${encodeURIComponent(id)}`, { query: { ...query, bits: "true" } });

/** @type {(query: Query) => Promise<Routed>} */
export const route = (query) => call("v1/route", { query });

/** @type {(generator: string, query: Query) => Promise<{ ids: string[] }>} */
export const issue = (generator, query) =>
  call(`v1/ids/${encodeURIComponent(generator)}`, { query, method: "POST", waitMs: PATIENT_MS });

/** @type {(generator: string, query: Query) => Promise<PublicIds>} */
export const convertPublic = (generator, query) =>
  call(`v1/public/${encodeURIComponent(generator)}`, { query, waitMs: PATIENT_MS });
