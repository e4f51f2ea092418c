// Uses the pages that page_test.cc left in a folder. Frames lie in the order of
// their names: in two.html, backup has the first quarter and web the rest.

import assert from 'node:assert/strict';
import {Browser} from './browser.mjs';

const folder = process.argv[2];
const page = await Browser.launch(`${folder}/chromium`);

async function check(name, file, body) {
  try {
    await page.open(`${folder}/${file}`);
    await body();
    assert.deepEqual(page.problems.splice(0), []);
    console.log(`ok: ${name}`);
  } catch (error) {
    console.log(`FAILED: ${name}\n${error.stack}\n${page.problems.splice(0)}`);
    process.exitCode = 1;
  }
}

async function expectText(selector, pattern) {
  assert.match(await page.text(selector), pattern);
}

await check('tooltips and colours', 'two.html', async () => {
  await expectText('#title', /^web --port 80$/);
  assert.equal(await page.hoverFrame(0.7, 4),
      'parse user · app Total 600 samples (30.00%) Self 400 samples (20.00%)');
  assert.match(await page.hoverFrame(0.55, 5), /^hash inlined/);
  assert.match(await page.hoverFrame(0.4, 5), /^vfs_write kernel/);
  assert.equal(await page.hoverFrame(0.1, 4), '');
  const kernel = await page.colorOfFrame(0.4, 5);
  const user = await page.colorOfFrame(0.4, 4);
  assert(kernel.blue > kernel.red + 40 && user.red > user.blue + 40);
  await expectText('#function-rows', /^25.00% 25.00% compress 25.00% 25.00% vfs_write 20.00% 30/);
});

await check('zoom', 'two.html', async () => {
  await page.clickFrame(0.7, 3);
  assert.match(await page.hoverFrame(0.05, 4), /^parse .* Of the zoom 60.00%$/);
  assert.match(await page.hoverFrame(0.05, 1), /^web /);
  await page.click('#reset');
  assert.match(await page.hoverFrame(0.05, 1), /^backup /);
});

await check('keys', 'two.html', async () => {
  await page.press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowLeft');
  await expectText('#status', /^clone · Total 500 samples/);
  await page.press('Enter', 'Backspace');
  assert.match(await page.hoverFrame(0.9, 2), /^main .* Of the zoom 66.67%$/);
  await page.press('Escape', '?');
  assert.equal(await page.evaluate('$("#help").open && $("#reset").disabled'), true);
});

await check('search', 'two.html', async () => {
  await page.press('/');
  await page.type('serve|hash|^compr');
  await expectText('#matched', /^Matched 75.00% · 1,500 samples$/);
  const match = await page.colorOfFrame(0.7, 3);
  assert(match.red > match.green + 40 && match.blue > match.green + 40);
  await page.press('Enter', 'n');
  await expectText('#status', /^compress /);
  await page.press('/');
  await page.type('no(pattern');
  await expectText('#matched', /^Matched 0.00%/);
  await page.press('Escape');
  await page.click('#function-rows tr');
  await expectText('#matched', /^Matched 25.00%/);
});

await check('inverted view', 'two.html', async () => {
  await page.press('i');
  assert.match(await page.hoverFrame(0.6, 1), /^parse .* Total 400 samples/);
  assert.match(await page.hoverFrame(0.95, 2), /^parse .* Total 200 samples/);
  assert.match(await page.hoverFrame(0.95, 5), /^web /);
});

await check('process and thread filters', 'two.html', async () => {
  await page.choose('#process', 'web');
  await expectText('#status', /^all · Total 1,500 samples/);
  await page.choose('#thread', 'worker');
  assert.match(await page.hoverFrame(0.9, 5), /^vfs_write .* 500 samples \(100.00%\)/);
  await page.choose('#process', 'backup');
  assert.match(await page.hoverFrame(0.9, 3), /^compress .* \(100.00%\)/);
});

await check('time strip and metrics', 'two.html', async () => {
  await page.drag('#strip', 0.001, 0.499);
  await expectText('#range', /^0 s to 1 s$/);
  await expectText('#status', /^all · Total 850 samples/);
  await page.press('Shift+ArrowLeft', 'ArrowRight');
  await expectText('#range', /^0.01 s to 1 s$/);
  await page.drag('#strip', 0.001, 0.748);
  await page.click('#metrics button:nth-child(2)');
  await expectText('#range', /^0 s to 1.5 s$/);
  assert.match(await page.hoverFrame(0.9, 5), /^\[blocked\] .* Total 297.0 ms/);
  assert.match(await page.hoverFrame(0.1, 4), /^\[runnable\] .* Total 100.0 ms/);
  await page.click('#clear-range');
  await page.click('#metrics button:nth-child(3)');
  await expectText('#status', /^all · Total 2.70 s/);
});

await check('light and dark', 'two.html', async () => {
  const brightness = () => page.evaluate(
      'Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])');
  const light = await page.colorOfFrame(0.4, 4);
  assert(await brightness() > 200);
  await page.open(`${folder}/two.html`, 'dark');
  assert(await brightness() < 50);
  assert((await page.colorOfFrame(0.4, 4)).red < light.red - 15);
  await page.press('t');
  assert.deepEqual(await page.colorOfFrame(0.4, 4), light);
});

await check('names stay text', 'hostile.html', async () => {
  assert.match(await page.hoverFrame(0.2, 1), /^<\/script><b> /);
  assert.match(await page.hoverFrame(0.2, 2), /^<img src=x onerror=alert\(1\)> /);
  assert.match(await page.hoverFrame(0.2, 3), /^"&amp;\\\uFFFD /);
  assert.match(await page.hoverFrame(0.7, 1), /^\[unnamed\] /);
  await expectText('#title', /^<\/title><img src=x>$/);
  assert.equal(await page.evaluate('$("img, b")'), null);
});

await check('names stay text in a picture', 'hostile.svg', async () => {
  assert.equal(await page.evaluate('$("parsererror, img, script")'), null);
  const titles = await page.evaluate(
      '[...document.querySelectorAll("title")].map((title) => title.textContent)');
  assert.equal(titles[2], '<img src=x onerror=alert(1)> (1 samples, 50.00%)');
});

await check('100,000 frames and a stack 5,000 deep', 'large.html', async () => {
  assert.notEqual((await page.colorOfFrame(0.26, 3)).green, 0, 'narrow frames leave no hole');
  await page.press('/');
  await page.type('^c1\\d{4}$');
  await expectText('#matched', /^Matched 25.00%/);
  await page.evaluate('$("#graph").scrollTop = 4990 * 20');
  assert.match(await page.hoverFrame(0.7, 5), /^recurse /);
  await page.press('/');
  await page.type('bottom');
  await page.press('Enter', 'i');
  assert.match(await page.hoverFrame(0.7, 4), /^d .* 20,000 samples/);
});

await check('long names keep their telling part', 'names.html', async () => {
  const names = await page.evaluate(
      '[...document.querySelectorAll("td:last-child")].map((cell) => cell.textContent)');
  assert.deepEqual(names, ['std::vector<…>::push_back(…)', '…HandlerContext.fireRead',
    'a_function_with_a_very_long_…']);
});

await check('language frames', 'script.html', async () => {
  assert.match(await page.hoverFrame(0.2, 2), /^read language · \/srv\/<b>io.py:30 Total 4 /);
  assert.match(await page.hoverFrame(0.7, 2), /^read language · \/srv\/cart.py:10 Total 6 /);
  assert.match(await page.hoverFrame(0.7, 3), /^read user · lib.so /);
  await expectText('#legend', /language/);
  for (let theme = 0; theme < 2; theme++) {
    const language = await page.colorOfFrame(0.7, 2);
    const native = await page.colorOfFrame(0.7, 3);
    assert(language.green > language.red - 10 && native.green < native.red - 20);
    await page.press('t');
  }
  await expectText('#function-rows',
      /^60.00% 60.00% read \(lib.so\) 40.00% 40.00% read \(<b>io.py\) 0.00% 60.00% read \(cart/);
  await page.click('#function-rows tr');
  await expectText('#matched', /^Matched 60.00%/);
});

await check('comparison', 'diff.html', async () => {
  assert.match(await page.hoverFrame(0.2, 1), /Before 20.00% After 50.00% Change \+30.00%, grew$/);
  assert.match(await page.hoverFrame(0.9, 1), /^c .* within noise$/);
  const [grew, shrank] = [await page.colorOfFrame(0.2, 1), await page.colorOfFrame(0.6, 1)];
  assert(grew.red > grew.blue + 60 && shrank.blue > shrank.red + 60);
  await page.click('#metrics button');
  assert.match(await page.hoverFrame(0.95, 1), /^gone .* −10.00%, shrank$/);
});

await check('no samples', 'empty.html', async () => {
  assert.equal(await page.evaluate('$("#empty").hidden'), false);
  await page.press('ArrowDown', 'ArrowDown', 'Enter', 'i', 'n');
  assert.equal(await page.hoverFrame(0.5, 0), '');
});

await page.close();
