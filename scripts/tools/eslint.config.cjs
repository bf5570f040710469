// Run from the repository's root, with NODE_PATH at the test tools' node_modules.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["crates/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["bindings/**/*.js"], languageOptions: { globals: globals.node, sourceType: "commonjs" } },
  // The tests run in Node, and hand functions to the browser.
  { files: ["**/*.cjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
