// For scripts/lint-js, which puts these packages on NODE_PATH.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  {ignores: ['build*/']},
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', 100],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['userspace/**/*.js'],
    languageOptions: {globals: globals.browser},
    rules: {
      // Names come from the programs that were profiled, and must stay text.
      'no-eval': 'error',
      'no-restricted-properties': ['error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({property}))],
    },
  },
  {ignores: ['userspace/**'], languageOptions: {globals: globals.node}},
];
