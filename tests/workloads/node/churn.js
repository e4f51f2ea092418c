// churn.js SECONDS: compiles, runs and drops scripts that differ only in their names, so that each
// gets the addresses of an earlier one. Those whose number ends in N run under kindN() alone.
// Halfway, each is called with another type, which deoptimizes it.
'use strict';

const vm = require('vm');

const template = `
  function inner00000(x) { for (let i = 0; i < 20; i++) x = (x * 31 + i) % 65521; return x; }
  function work00000(x) { return inner00000(x) + 1; }
  return function shape00000(x) { for (let i = 0; i < 100; i++) x = work00000(x); return x; };`;

const kinds = [
  function kind0(shape, x) { return shape(x) + 1; },
  function kind1(shape, x) { return shape(x) + 1; },
  function kind2(shape, x) { return shape(x) + 1; },
  function kind3(shape, x) { return shape(x) + 1; },
  function kind4(shape, x) { return shape(x) + 1; },
];

const end = Date.now() + 1000 * process.argv[2];
for (let serial = 1; Date.now() < end; serial++) {
  const number = String(10 * serial + serial % 5).padStart(5, '0');
  const shape = vm.compileFunction(template.replaceAll('00000', number), [],
      {filename: `file${number}.js`})();
  for (let i = 0; i < 300; i++) kinds[serial % 5](shape, i < 150 ? i : i + 0.5);
  if (serial % 3 === 0) globalThis.gc();
}
