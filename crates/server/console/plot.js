// A generator's rate, as a figure and a plot.

/** @import { Step } from "./rates.js" */
import { aside, element } from "./dom.js";
import { rate } from "./format.js";
import { text } from "./language.js";
import { WINDOW_MS } from "./rates.js";

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/**
 * Splits the steps at their gaps.
 * @param {Step[]} steps
 */
function stretches(steps) {
  const starts = [...steps.keys()].filter((at) => steps[at - 1]?.toMs !== steps[at]?.fromMs);
  return starts.map((start, place) => steps.slice(start, starts[place + 1]));
}

/** @param {Step[]} steps */
export function plot(steps) {
  const latest = steps.at(-1);
  const peak = Math.max(0, ...steps.map((step) => step.perSecond));
  /** @type {(ms: number, perSecond: number) => string} */
  const point = (ms, perSecond) => {
    const x = 100 - (100 * ((latest?.toMs ?? 0) - ms)) / WINDOW_MS;
    return `${x.toFixed(2)},${(98 - (90 * perSecond) / (peak || 1)).toFixed(2)}`;
  };

  const picture = shape("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": text.plotLabel(rate(peak)),
  });
  for (const stretch of stretches(steps)) {
    const [first, last] = [stretch[0], stretch.at(-1)];
    if (!first || !last) continue;
    const ends = stretch.map((step) => point(step.toMs, step.perSecond));
    const line = [point(first.fromMs, first.perSecond), ...ends].join(" ");
    const area = `${point(first.fromMs, 0)} ${line} ${point(last.toMs, 0)}`;
    picture.append(shape("polygon", { points: area }), shape("polyline", { points: line }));
  }
  const now = element("strong", {}, latest ? rate(latest.perSecond) : "–");
  return [
    element("p", { class: "rate" }, now, aside(text.rate)),
    picture,
    element("p", { class: "scale" }, aside(text.plotSpan), aside(text.peak(rate(peak)))),
  ];
}
