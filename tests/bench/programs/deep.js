// deep.js recursion|distinct: spins below 30 frames of one function, or of as many.
'use strict';

function spin() {
  let sum = 0;
  for (let i = 0; i < 5000; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function recursion(depth) {
  return depth === 0 ? spin() : recursion(depth - 1) + 1;
}

const chain = Array.from({length: 28},
    (_, i) => `function f${i}() { return ${i < 27 ? `f${i + 1}` : 'spin'}() + 1; }`);
const distinct = new Function('spin', `${chain.join('\n')} return f0;`)(spin);

// From the event loop, so that the frames of Node's module loader are gone.
setImmediate(() => {
  for (const recurses = process.argv[2] === 'recursion'; ;) {
    if (recurses) recursion(27);
    else distinct();
  }
});
