// Lint rules for all of the project's JavaScript.
import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 100, ignoreUrls: true }],
      'max-lines': ['error', 700],
      'no-implicit-globals': 'error',
      'no-restricted-properties': ['error',
        ...['toSorted', 'toReversed', 'toSpliced', 'groupBy', 'withResolvers', 'fromAsync']
          .map((property) => ({ property, message: "Debian 12's Node.js 18 does not have it." }))],
      'no-var': 'error',
      'prefer-const': 'error',
      quotes: ['error', 'single', { avoidEscape: true, allowTemplateLiterals: true }],
      semi: 'error',
    },
  },
  { files: ['clients/web/**'], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to a page.
  { files: ['tests/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { ignores: ['clients/web/**', 'tests/**'], languageOptions: { globals: globals.node } },
];
