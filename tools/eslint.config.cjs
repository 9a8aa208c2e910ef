const { configs } = require("@eslint/js");

module.exports = [
  configs.recommended,
  {
    rules: {
      // tsc finds undefined names, and knows those of browsers and of Node.
      "no-undef": "off",
      eqeqeq: "error",
      "max-len": ["error", 120],
      "no-var": "error",
      "prefer-const": "error",
      // The names in a profile are anyone's text, and must never be parsed as markup or code.
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
