// Checks of the graph itself.

import assert from 'node:assert/strict';
import {check, expectText, folder, page} from './check.mjs';

check('tooltips and colours', 'two.html', async () => {
  await expectText('#title', /^web --port 80$/);
  assert.equal(await page.hoverFrame(0.7, 4),
      'parse user · app Total 600 samples (30.00%) Self 400 samples (20.00%)');
  assert.match(await page.hoverFrame(0.55, 5), /^hash inlined/);
  assert.match(await page.hoverFrame(0.4, 5), /^vfs_write kernel/);
  assert.equal(await page.hoverFrame(0.1, 4), '');
  const kernel = await page.colorOfFrame(0.4, 5);
  const user = await page.colorOfFrame(0.4, 4);
  assert(kernel.blue > kernel.red + 40 && user.red > user.blue + 40);
});

check('zoom', 'two.html', async () => {
  await page.clickFrame(0.7, 3);
  assert.match(await page.hoverFrame(0.05, 4), /^parse .* Of the zoom 60.00%$/);
  assert.match(await page.hoverFrame(0.05, 1), /^web /);
  await page.click('#reset');
  assert.match(await page.hoverFrame(0.05, 1), /^backup /);
});

check('keys', 'two.html', async () => {
  await page.press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowLeft');
  await expectText('#status', /^clone · Total 500 samples/);
  await page.press('Enter', 'Backspace');
  assert.match(await page.hoverFrame(0.9, 2), /^main .* Of the zoom 66.67%$/);
  await page.press('Escape', '?');
  assert.equal(await page.evaluate('$("#help").open && $("#reset").disabled'), true);
});

check('inverted view', 'two.html', async () => {
  await page.press('i');
  assert.match(await page.hoverFrame(0.6, 1), /^parse .* Total 400 samples/);
  assert.match(await page.hoverFrame(0.95, 2), /^parse .* Total 200 samples/);
  assert.match(await page.hoverFrame(0.95, 5), /^web /);
});

check('light and dark', 'two.html', async () => {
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

check('names stay text', 'hostile.html', async () => {
  assert.match(await page.hoverFrame(0.2, 1), /^<\/script><b> /);
  assert.match(await page.hoverFrame(0.2, 2), /^<img src=x onerror=alert\(1\)> /);
  assert.match(await page.hoverFrame(0.2, 3), /^"&amp;\\\uFFFD /);
  assert.match(await page.hoverFrame(0.7, 1), /^\[unnamed\] /);
  await expectText('#title', /^<\/title><img src=x>$/);
  await page.clickFrame(0.2, 2);
  await page.press('u');
  await page.driver.reload();
  await expectText('#function-name', /^<img src=x onerror=alert\(1\)>$/);
  await expectText('#callers', /<\/script><b>$/);
  assert.deepEqual(await page.options('#label'), ['All labels', '<b>=</script><img> (50.00%)']);
  await page.open(`${folder}/hostile.html#process=<img src=x>&search=<b>&zoom=<b>&range=<b>`);
  await expectText('#empty', /for <img src=x>\.$/);
  assert.equal(await page.evaluate('$("img, b")'), null);
});

check('names stay text in a picture', 'hostile.svg', async () => {
  assert.equal(await page.evaluate('$("parsererror, img, script")'), null);
  const titles = await page.evaluate(
      '[...document.querySelectorAll("title")].map((title) => title.textContent)');
  assert.equal(titles[2], '<img src=x onerror=alert(1)> (1 samples, 50.00%)');
});

check('100,000 frames and a stack 5,000 deep', 'large.html', async () => {
  assert.notEqual((await page.colorOfFrame(0.26, 3)).green, 0, 'narrow frames leave no hole');
  assert.match(await page.search('^c1\\d{4}$'), /^Matched 25.00%/);
  await page.evaluate('$("#graph").scrollTop = 4990 * 20');
  assert.match(await page.hoverFrame(0.7, 5), /^recurse /);
  await page.search('bottom');
  await page.press('Enter', 'i');
  assert.match(await page.hoverFrame(0.7, 4), /^d .* 20,000 samples/);
});

check('language frames', 'script.html', async () => {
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
      /^60.00% 60.00% lib.so read 40.00% 40.00% <b>io.py read 0.00% 60.00% cart.py read$/);
  await page.click('#function-rows tr');
  await expectText('#matched', /^Matched 60.00%/);
});

check('no samples', 'empty.html', async () => {
  assert.equal(await page.evaluate('$("#empty").hidden'), false);
  await page.press('ArrowDown', 'ArrowDown', 'Enter', 'i', 'n');
  assert.equal(await page.hoverFrame(0.5, 0), '');
});

check('a grey band opens', 'narrow.html', async () => {
  assert.match(await page.hoverFrame(0.98, 2), /^24 narrow frames .* Total 960 samples/);
  await page.press('i');
  await page.clickFrame(0.98, 1);
  await page.driver.reload();
  await expectText('#status', /^24 narrow frames · Total 960 samples/);
  assert.equal((await page.rows('#function-rows')).length, 24 + 24 + 1);
  await page.clickFrame(0.52, 2);
  await expectText('#status', /^rare\d+ · Total 40 samples/);
  assert.match(await page.hoverFrame(0.5, 3), /^step\d+ /);
});

check('a long name leaves room for its figures', 'template.html', async () => {
  await page.press('ArrowDown', 'ArrowDown', 'ArrowDown');
  await expectText('#status :last-child', /^· Total 1 sample \(100.00%\) · Self .* · lib.so$/);
  assert(await page.evaluate(`$('#status-name').scrollWidth > innerWidth &&
      $('#status :last-child').getBoundingClientRect().right <= $('#legend').offsetLeft &&
      $('#status').offsetHeight < 20`));
});
