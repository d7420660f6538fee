// For all of the repository's JavaScript; tools/lint-js runs it from the top folder.
import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		languageOptions: { globals: globals.browser },
		rules: {
			eqeqeq: "error",
			"no-shadow": "error",
			"no-var": "error",
			"one-var": ["error", "never"],
			"prefer-const": "error",
			"max-len": ["error", { code: 120, tabWidth: 4 }],
			"no-restricted-properties": [
				"error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => (
					{ property, message: "Text from inputs must stay text: use dom.js." })),
			],
			// The build joins the page's scripts by leaving out the lines that start with "import".
			"object-curly-newline": ["error", { ImportDeclaration: "never" }],
		},
	},
	{ ignores: ["web/*.js"], languageOptions: { globals: globals.node } },
];
