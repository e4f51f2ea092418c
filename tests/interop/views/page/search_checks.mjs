// Checks of searching.

import assert from 'node:assert/strict';
import {check, expectText, page} from './check.mjs';

check('search', 'two.html', async () => {
  await page.press('/', ...'serve|hash|^compr');
  assert.equal(await page.matched(), 'Matched 75.00% · 1,500 samples');
  const match = await page.colorOfFrame(0.7, 3);
  assert(match.red > match.green + 40 && match.blue > match.green + 40);
  await page.press('Enter', 'n');
  await expectText('#status', /^compress /);
  await page.press('/', 'Escape');
  assert.equal(await page.matched(), '');
  await page.click('#function-rows tr');
  await expectText('#matched', /^Matched 25.00%/);
});

check('a query is text or a pattern, never both', 'operators.html', async () => {
  assert.equal(await page.search('operator()'), 'Matched 62.00% · 62 samples');
  assert.equal(await page.search('operator+'), 'Matched 19.00% · 19 samples');
  assert.equal(await page.search('operator*'), 'Matched 0.00% · 0 samples');
  assert.equal(await page.search('f(int*)'), 'Matched 12.00% · 12 samples');
  await page.click('#syntax');
  assert.equal(await page.matched(), 'Matched 7.00% · 7 samples');
  await page.driver.reload();
  assert.equal(await page.matched(), 'Matched 7.00% · 7 samples');
});

check('a bad pattern says so', 'operators.html', async () => {
  assert.match(await page.search('no(pattern'), /^Bad regular expression: unterminated /i);
  assert.match(await page.search('f(int'), /^Matched 12.00%/);
});

check('a repeat that starts a pattern keeps its meaning', 'operators.html', async () => {
  const amounts = {'A::operator()': 62, 'B::operator+': 19, 'f(int*)': 12, 'fint': 7};
  for (const pattern of ['.+f', '.*?int|\\w+::.*\\+', '(.*)t\\1r', '(.*)+\\+', '[|(]+i', '\\W+o',
    '[^f]+int', '^(?!.*oper)', '.*']) {
    const expected = Object.keys(amounts).filter((name) => new RegExp(pattern).test(name))
        .reduce((sum, name) => sum + amounts[name], 0);
    assert.equal(await page.search(pattern), `Matched ${expected}.00% · ${expected} samples`,
        pattern);
  }
});

check('no pattern freezes the page', 'long.html', async () => {
  // Run as they are written, these would outlast the page's patience.
  for (const pattern of ['.*needle.*', '(.*)needle', '.+absent|\\w*needle']) {
    assert.equal(await page.search(pattern), 'Matched 1.00% · 200 samples', pattern);
  }
  await page.paste('(\\w+)+!');
  assert.match(await page.hoverFrame(0.5, 1), /^main /);
  await expectText('#matched', /^Searching…$|^Gave up/);
  assert.equal(await page.search('need+le'), 'Matched 1.00% · 200 samples');
  assert.match(await page.search('(\\w+)+!'), /^Gave up on the pattern: /);
});

check('Enter goes to a match that is too narrow to draw', 'narrow.html', async () => {
  await page.paste('^rare_?42$');
  await page.press('Enter');
  await page.matched();
  await expectText('#status', /^rare42 · Total 40 samples/);
});
