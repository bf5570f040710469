// Builds and updates elements. A string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {[term: string, ...description: Child[]]} Fact */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/** @param {Child[]} children */
const present = (children) => children.flatMap((child) => child || []);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

/**
 * Replaces only the children that differ. So polling spares a selection and the focus, and a
 * screen reader hears nothing twice.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const wanted = present(children).map((it) => (typeof it === "string" ? new Text(it) : it));
  for (const [place, node] of wanted.entries()) {
    const old = parent.childNodes[place];
    if (!old) parent.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * Keeps the choice, if it is still on offer.
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 */
export function offer(select, options) {
  const chosen = select.value;
  fill(select, ...options.map(([value, label]) => element("option", { value }, label)));
  if (select.value !== chosen && options.some(([value]) => value === chosen)) select.value = chosen;
}

/**
 * The rows of a `dl`.
 * @param {(Fact | false | null | undefined)[]} facts
 */
export function factRows(facts) {
  return facts.map((fact) => {
    if (!fact) return undefined;
    const [term, ...description] = fact;
    const parts = [element("dt", {}, term), element("dd", {}, ...description)];
    return element("div", { class: "fact" }, ...parts);
  });
}

/** @param {string[]} headings */
export function tableHead(headings) {
  const cells = headings.map((heading) => element("th", { scope: "col" }, heading));
  return element("thead", {}, element("tr", {}, ...cells));
}

/**
 * A remark after a value. It moves to the next line whole.
 * @param {string} words
 */
export const aside = (words) =>
  element("span", { class: "aside quiet" }, " ", element("span", {}, words));
