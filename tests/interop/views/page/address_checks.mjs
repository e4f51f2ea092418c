// Checks that the address holds the view.

import assert from 'node:assert/strict';
import {check, expectText, folder, page} from './check.mjs';

/** All that the page says of what is chosen. */
const view = () => page.evaluate(`[
  ...['#status', '#matched', '#range', '#function-rows', '#metrics [aria-pressed="true"]']
      .map((selector) => $(selector).textContent),
  ...['#search', '#process', '#thread'].map((selector) => $(selector).value),
  $('#function').hidden || $('#function').textContent,
]`);

check('reload, Back and a sent address give the same view', 'two.html', async () => {
  const views = [await view()];
  for (const step of [
    () => page.clickFrame(0.7, 3),
    () => page.press('/', ...'parse'),
    () => page.drag('#strip', [0.1, 0.3, 0.5, 0.8]),
    () => page.choose('#thread', 'accept'),
    () => page.click('#metrics button:nth-child(3)'),
    () => page.click('#sort-total'),
    () => page.click('#graph-callers'),
  ]) {
    await step();
    assert.notDeepEqual(await view(), views.at(-1));
    views.push(await view());
  }
  const address = await page.evaluate('location.hash');
  await page.driver.reload();
  for (const expected of views.slice(1).reverse()) {
    assert.deepEqual(await view(), expected);
    await page.travel(-1);
  }
  assert.deepEqual(await view(), views[0]);
  await page.travel(5);
  assert.deepEqual(await view(), views[5]);
  const zoomed = await page.evaluate('location.hash');

  await page.open(`${folder}/two.html${address}`);
  assert.deepEqual(await view(), views.at(-1));
  // That page numbers its names and threads otherwise.
  await page.open(`${folder}/web.html${zoomed}`);
  assert.deepEqual(await view(), views[5]);
  await page.open(`${folder}/web.html#process=web (10)`);
  await expectText('#status', /^all · Total 1,500 samples/);
});

check('an address that does not fit', 'two.html#metric=no&range=7-9&root=no&function=no&sort=no',
    async () => {
      await expectText('#status', /^all · Total 2,000 samples/);
      assert.equal(await page.evaluate('$("#function").hidden'), true);
    });

check('the address catches up after the browser refuses it', 'two.html', async () => {
  await page.evaluate(`{
    history.pushState = () => { throw new DOMException('too many', 'SecurityError'); };
  }`);
  await page.press('i');
  assert.equal(await page.evaluate('delete history.pushState && $("#invert").ariaPressed'), 'true');
  while (await page.evaluate('location.hash') !== '#inverted=1');
  await page.travel(-1);
  assert.equal(await page.evaluate('$("#invert").ariaPressed'), 'false');
});
