// Shows one reading of an ID. Which bits are whose is the server's word.

/** @import { Child, Fact } from "./dom.js" */
/** @import { Reading, Run } from "./replies.js" */
import { aside, element, factRows, tableHead } from "./dom.js";
import { age, localTime, utcTime } from "./format.js";
import { lookUp, text } from "./language.js";

/** @param {string[]} flags */
export const warnings = (flags) =>
  flags.map((flag) => element("p", { class: "notice warn" }, lookUp(text.flags, flag)));

/**
 * A generator's own list of fields is left out: it is long, and the legend has it.
 * @param {Reading} reading
 */
export const layoutName = ({ generator, layout }) =>
  generator ? [generator, layout !== generator && !layout.includes(":") && aside(layout)] : [layout];

/**
 * @param {Reading} reading
 * @param {string} encoding That in which it was typed.
 * @param {Child[]} shard
 */
export function summary(reading, encoding, shard) {
  return element("dl", {}, ...factRows([...facts(reading, encoding), [text.shard, ...shard]]));
}

/** @type {(reading: Reading, encoding: string) => (Fact | null | false)[]} */
function facts(reading, encoding) {
  const { id, bits } = reading;
  /** @type {Fact[]} */
  const otherFields = Object.entries(reading.fields)
    .filter(([name]) => bits.every((run) => run.name !== name))
    .map(([name, value]) => [name === "number" ? text.number : name, value]);
  return [
    ["ID", element("code", {}, id), encoding !== "decimal" && aside(text.writtenIn(encoding))],
    [text.layout, ...layoutName(reading)],
    ...times(reading),
    ...otherFields,
  ];
}

/**
 * A serial has only its date: its `time` is where that starts, and not when it was issued.
 * @type {(reading: Reading) => (Fact | null | false)[]}
 */
function times({ time, unix_ms, date, zone }) {
  if (date) return [[text.date, date.replace("T", " "), zone && aside(zone)]];
  if (!time || !unix_ms) return [[text.time, text.noTime]];
  const local = localTime(unix_ms);
  return [
    [text.utc, utcTime(time), aside(age(unix_ms))],
    local && local.time !== utcTime(time) && [text.local, local.time, aside(local.zone)],
  ];
}

/** @param {Run} run */
const nameOf = (run) => (run.role === "unused" ? text.unused : run.name);

/**
 * The bits, each run under its name, and a legend with the values.
 * @param {Reading} reading
 */
export function bitsAndLegend({ bits, fields }) {
  if (bits.length === 0) return [];
  const strip = bits.map((run) => {
    const digits = element("code", {}, run.binary);
    const box = element("div", { class: "run", "data-role": run.role }, nameOf(run), digits);
    box.style.flexGrow = String(run.binary.length);
    return box;
  });

  const values = new Map(Object.entries(fields));
  let low = bits.reduce((sum, run) => sum + run.binary.length, 0);
  const rows = bits.map((run) => {
    const high = low - 1;
    low -= run.binary.length;
    const value = run.role === "unused" ? undefined : values.get(run.name);
    const swatch = element("span", { class: "swatch", "data-role": run.role });
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, swatch, nameOf(run)),
      element("td", {}, high === low ? `${low}` : `${high}–${low}`),
      element("td", { class: "text" }, element("code", {}, value ?? `${BigInt(`0b${run.binary}`)}`)),
    );
  });
  const head = tableHead([text.field, text.bits, text.value]);
  return [
    element("div", { class: "strip" }, ...strip),
    element("table", { class: "legend" }, head, element("tbody", {}, ...rows)),
  ];
}
