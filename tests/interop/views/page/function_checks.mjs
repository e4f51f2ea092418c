// Checks of the table of functions, and of a function's callers, callees and lines.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {check, expectText, folder, page} from './check.mjs';

check('long names keep their telling part', 'names.html', async () => {
  const names = await page.evaluate(
      '[...document.querySelectorAll("td:last-child")].map((cell) => cell.textContent)');
  assert.deepEqual(names, ['std::vector<…>::push_back(…)', '…HandlerContext.fireRead',
    'a_function_with_a_very_long_…']);
});

/** The rows of a tree that `cairn report` printed, as [share, of all, samples, name]. */
function reported(file, depth) {
  const text = readFileSync(`${folder}/${file}`, 'utf8');
  return [...text.matchAll(/(\S+%) +(\S+%) +(\d+) {2}( *)(.*)/g)]
      .filter((row) => row[4].length === 2 * depth)
      .map(([, share, ofAll, samples, , name]) => [share, ofAll, samples, name]);
}

check('callers and callees are those of report', 'calls.html', async () => {
  for (const name of ['malloc', 'expr']) {
    await page.clickRow('#function-rows', name);
    for (const side of ['callers', 'callees']) {
      const expected = reported(`${name}.${side}`, 1);
      assert(expected.length >= 2);
      assert.deepEqual(await page.rows(`#${side} tbody`), expected);
    }
  }
});

check('a function is one frame in its own graph', 'calls.html', async () => {
  await page.clickRow('#function-rows', 'malloc');
  await page.click('#graph-callers');
  assert.match(await page.hoverFrame(0.5, 0), /^malloc user · app Total 75 samples \(75.00%\)$/);
  const [, ofAll, samples, name] = reported('malloc.callers', 2)[0];
  assert.match(await page.hoverFrame(0.01, 2),
      new RegExp(`^${name} .* Total ${samples} samples \\(${ofAll}\\)`));
  await page.press('i');
  await expectText('#whole-graph', /Callees of malloc$/);
  assert.match(await page.hoverFrame(0.3, 1), /^lock .* 45 samples .* Of the function 60.00%$/);
  await page.clickRow('#callers', 'expr');
  await expectText('#status', /^expr · Total 50 samples/);
  await page.press('Escape');
  await expectText('#status', /^all /);
});

check('the table follows the zoom, sorts, and names modules', 'two.html', async () => {
  assert.deepEqual((await page.rows('#function-rows')).slice(0, 2),
      [['25.00%', '25.00%', 'app', 'compress'], ['25.00%', '25.00%', '[kernel]', 'vfs_write']]);
  await page.clickFrame(0.7, 3);
  await page.click('#sort-total');
  await expectText('#function-scope', /^Shares of the zoom: 1,000 samples$/);
  assert.deepEqual((await page.rows('#function-rows')).map(String), ['0.00%,100.00%,app,serve',
    '40.00%,60.00%,app,parse', '40.00%,40.00%,app,render', '20.00%,20.00%,app,hash']);
  await page.click('#invert');
  await page.clickFrame(0.95, 1);
  assert.deepEqual((await page.rows('#function-rows')).map(String), ['100.00%,100.00%,app,hash',
    '0.00%,100.00%,app,main', '0.00%,100.00%,app,parse', '0.00%,100.00%,app,serve']);
});

check('the table takes the keyboard', 'two.html', async () => {
  await page.press('Tab', 'Tab', 'Tab', 'ArrowDown', 'ArrowDown', 'Enter');
  await expectText('#function-name', /^parse$/);
  await page.press('ArrowDown', 'u');
  await expectText('#whole-graph', /Callers of render$/);
});

check('a row leads to a function whose frames are narrow', 'narrow.html', async () => {
  await page.clickRow('#function-rows', 'rare10');
  assert.match(await page.hoverFrame(0.5, 3), /^rare10 .* Total 40 samples/);
  await page.open(`${folder}/narrow.html#inverted=1`);
  await expectText('#more-functions', /^Show more \(102 left\)$/);
  await page.search('step7');
  await page.clickRow('#function-rows', 'step7');
  assert.match(await page.hoverFrame(0.5, 2), /^step7 .* Total 40 samples/);
});

check('hottest lines', 'calls.html', async () => {
  await page.clickRow('#function-rows', 'expr');
  assert.deepEqual((await page.rows('#lines tbody')).map(String), [
    '60.00%,0.00%,30,app.c:21', '50.00%,0.00%,25,app.c:22', '30.00%,30.00%,15,app.c:23',
    '20.00%,0.00%,10,app.c:24']);

  await page.open(`${folder}/script.html`);
  await page.clickFrame(0.7, 2);
  assert.deepEqual(await page.rows('#lines tbody'), [['100.00%', '0.00%', '6', 'cart.py:12']]);

  await page.open(`${folder}/two.html#metric=wall&range=0-0.5`);
  await page.clickRow('#function-rows', 'parse');
  assert.deepEqual((await page.rows('#lines tbody')).map(String), [
    'Lines cover all threads and the whole recording.',
    '66.67%,66.67%,400.0 ms,app.c:7', '33.33%,0.00%,200.0 ms,app.c:9']);
});
