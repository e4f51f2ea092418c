// truth.js SECONDS [rest|worker]: reaches burn() in many ways, and prints each of those stacks as
// V8 itself gives it, as far as it is in this file. heavy() takes three times as long as light().
'use strict';

const fs = require('fs');
const threads = require('worker_threads');
const addon = require('./truth_addon.node');

let isPrinting = true;
let sink = 0;

function print() {
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (error, calls) => calls;
  const calls = new Error().stack.slice(2).filter((call) => call.getFileName() === __filename);
  const frames = calls.map(
      (call) => `${call.getFunctionName() ?? '(anonymous)'} (truth.js:${call.getLineNumber()})`);
  fs.writeSync(1, frames.reverse().join(';') + '\n');
}

function burn(x) {
  if (isPrinting) print();
  for (let i = 0; i < 3000; i++) x = (x * 31 + (x >>> 7)) & 0xffffff;
  return x;
}

function inner(x) {
  return burn(x) + 1;
}

function light(x) {
  return inner(x) + 2;
}

function heavy(x) {
  x = inner(x);
  x = inner(x);
  return inner(x);
}

function recursion(depth) {
  return depth === 0 ? burn(1) : recursion(depth - 1) + 1;
}

function größe𝒙() {
  return burn(2);
}

class Cart {
  constructor() {
    this.sum = burn(3);
  }

  total() {
    return [4].map((x) => burn(x))[0];
  }
}

function calledBack() {
  sink += burn(5);
}

function round() {
  sink = heavy(sink & 0xffff);
  sink += light(sink);
  sink += recursion(12);
  sink += größe𝒙();
  const cart = new Cart();
  sink += cart.total();
  addon.throughNative(calledBack);
}

function work(seconds) {
  const end = Date.now() + 1000 * seconds;
  do {
    round();
    if (isPrinting) fs.writeSync(1, '\n');
    isPrinting = false;
  } while (Date.now() < end);
}

function rest(seconds) {
  fs.writeSync(1, 'resting\n');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 * seconds);
}

const [seconds, mode] = process.argv.slice(2);
if (mode === 'worker') {
  new threads.Worker(__filename, {argv: [seconds]});
} else if (mode === 'rest') {
  rest(seconds);
} else {
  work(seconds);
}
