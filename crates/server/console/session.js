// Keeps text for as long as the tab lives.

/** Servers under different prefixes of one origin share the storage, but not what they keep. */
const keyOf = (/** @type {string} */ name) => `nivid-${name} ${location.pathname}`;

/** `undefined` where the browser forbids it: then nothing outlasts the page. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

/** @param {string} name */
export const recall = (name) => storage()?.getItem(keyOf(name)) ?? "";

/** @type {(name: string, value: string) => void} An empty value is forgotten. */
export function remember(name, value) {
  if (value) storage()?.setItem(keyOf(name), value);
  else storage()?.removeItem(keyOf(name));
}
