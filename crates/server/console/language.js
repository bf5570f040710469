// Chooses the language, and puts it on the page.

import { en } from "./en.js";
import { zh } from "./zh.js";

const preferred = navigator.languages.find((tag) => /^(en|zh)(-|$)/i.test(tag));
const isChinese = /^zh/i.test(preferred ?? "");

export const language = isChinese ? "zh-Hans" : "en";
export const text = isChinese ? zh : en;

export function translatePage() {
  document.documentElement.lang = language;
  document.title = text.title;
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = lookUp(text, node.getAttribute("data-text") ?? "");
  }
}

/**
 * A key without words stands for itself.
 * @param {Record<string, unknown>} words
 * @param {string} key
 */
export function lookUp(words, key) {
  const found = words[key];
  return typeof found === "string" ? found : key;
}
