import js from "@eslint/js";

// TypeScript finds undefined names, and knows those of the browser.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
