// check_forever.js TYPESCRIPT [SECONDS]: has the TypeScript compiler check its own declarations and
// the standard library's, again and again.
'use strict';

const fs = require('fs');
const path = require('path');

const [home, seconds = Infinity] = process.argv.slice(2);
const ts = require(path.resolve(home));

function compile() {
  const program = ts.createProgram([path.join(home, 'lib/typescript.d.ts')],
      {strict: true, noEmit: true, types: [], lib: ['lib.esnext.full.d.ts']});
  return ts.getPreEmitDiagnostics(program).length;
}

while (process.uptime() < seconds) fs.writeSync(1, `compiled ${compile()}\n`);
