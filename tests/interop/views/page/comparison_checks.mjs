// Checks of the page that `cairn diff` makes.

import assert from 'node:assert/strict';
import {check, expectText, folder, page} from './check.mjs';

check('comparison', 'diff.html', async () => {
  assert.match(await page.hoverFrame(0.2, 1), /Before 20.00% After 50.00% Change \+30.00%, grew$/);
  assert.match(await page.hoverFrame(0.9, 1), /^c .* within noise$/);
  const [grew, shrank] = [await page.colorOfFrame(0.2, 1), await page.colorOfFrame(0.6, 1)];
  assert(grew.red > grew.blue + 60 && shrank.blue > shrank.red + 60);
  await page.click('#metrics button');
  assert.match(await page.hoverFrame(0.95, 1), /^gone .* −10.00%, shrank, gone$/);
});

check('a comparison sorts by either change, and marks new and gone', 'moved.html', async () => {
  const names = async () => (await page.rows('#function-rows')).map((cells) => cells.at(-1));
  assert.deepEqual((await page.rows('#function-rows'))[0], ['+0.00%', '+30.00%', '', 'spread']);
  await page.click('#sort-self');
  assert.deepEqual((await names()).slice(0, 3), ['steady', 'gone old', 'new fresh']);
  assert(!(await names()).includes('spread'), 'the pieces of spread fill the table');
  await page.click('#sort-total');
  assert.deepEqual((await names()).slice(0, 4), ['spread', 'steady', 'gone old', 'new fresh']);
  await page.clickRow('#function-rows', 'old');
  await expectText('#metrics [aria-pressed="true"]', /^before$/);
  await expectText('#status', /^old · .* gone$/);
});

check('a comparison shows the change in the total', 'slower.html', async () => {
  await expectText('#total-change', /^the total grew by 100.00%, from 1,000 to 2,000 samples$/i);
  assert.match(await page.hoverFrame(0.2, 1), /^a .* Change \+0.00%, within noise$/);

  await page.open(`${folder}/absolute.html`);
  assert.match(await page.hoverFrame(0.2, 1), /Before 99.00% After 198.00% Change \+99.00%, grew$/);
  await page.click('#metrics button');
  assert.deepEqual(await page.rows('#function-rows'),
      [['+99.00%', '+99.00%', '', 'a'], ['+1.00%', '+1.00%', '', 'b']]);
  assert.match(await page.hoverFrame(0.996, 1), /^b .* Change \+1.00%, within noise$/);
});
