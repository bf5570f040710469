// Numbers, times and errors as people read them.

/** @import { Digits } from "./replies.js" */
import { Refusal } from "./api.js";
import { element } from "./dom.js";
import { language, text } from "./language.js";

const YEAR_MS = 365.2425 * 86_400_000;
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", YEAR_MS],
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

const grouped = new Intl.NumberFormat(language);
const relative = new Intl.RelativeTimeFormat(language);

/** @param {Digits} digits */
export const count = (digits) => grouped.format(BigInt(digits));

/** @param {number} perSecond */
export const rate = (perSecond) =>
  grouped.format(perSecond < 10 ? Math.round(perSecond * 10) / 10 : Math.round(perSecond));

/**
 * In the largest unit of which there are two, rounded down so that it promises nothing extra.
 * @param {number} ms
 * @returns {[number, Intl.RelativeTimeFormatUnit]}
 */
function measure(ms) {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= 2 * size) ?? ["second", 1000];
  return [Math.trunc(ms / size), unit];
}

/** @param {Digits} ms */
export function duration(ms) {
  if (Number(ms) > 1000 * YEAR_MS) return text.overAThousandYears;
  const [amount, unit] = measure(Number(ms));
  return amount.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
}

/** @param {Digits} unixMs */
export const age = (unixMs) => relative.format(...measure(Number(unixMs) - Date.now()));

/** @param {string} rfc3339 */
export const utcTime = (rfc3339) => rfc3339.replace("T", " ").replace("Z", "");

/**
 * The time in the browser's zone, and that zone. A layout can reach years that Date cannot.
 * @param {Digits} unixMs
 */
export function localTime(unixMs) {
  const offsetMs = new Date(Number(unixMs)).getTimezoneOffset() * 60_000;
  const shifted = new Date(Number(unixMs) - offsetMs);
  if (Number.isNaN(shifted.getTime())) return null;
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { time: utcTime(shifted.toISOString()), zone };
}

/**
 * The server speaks English only.
 * @param {string} words
 */
export const fromServer = (words) => element("span", { lang: "en" }, words);

/** @param {unknown} error */
export const reason = (error) =>
  error instanceof Refusal ? fromServer(error.message) : text.noAnswer;

/** @param {unknown} error */
export const problem = (error) => element("p", { class: "notice bad" }, reason(error));
