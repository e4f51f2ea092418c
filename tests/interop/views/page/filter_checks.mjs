// Checks of the menus, the time strip and the metrics.

import assert from 'node:assert/strict';
import {check, expectText, page} from './check.mjs';

check('process and thread filters', 'two.html', async () => {
  await page.choose('#process', 'web');
  await expectText('#status', /^all · Total 1,500 samples/);
  await page.choose('#thread', 'worker');
  assert.match(await page.hoverFrame(0.9, 5), /^vfs_write .* 500 samples \(100.00%\)/);
  await page.choose('#process', 'backup');
  assert.match(await page.hoverFrame(0.9, 3), /^compress .* \(100.00%\)/);
});

check('time strip and metrics', 'two.html', async () => {
  await page.drag('#strip', [0.001, 0.499]);
  await expectText('#range', /^0 s to 1 s$/);
  await expectText('#status', /^all · Total 850 samples/);
  await page.press('Shift+ArrowLeft', 'ArrowRight');
  await expectText('#range', /^0.01 s to 1 s$/);
  await page.drag('#strip', [0.001, 0.748]);
  await page.click('#metrics button:nth-child(2)');
  await expectText('#range', /^0 s to 1.5 s$/);
  assert.match(await page.hoverFrame(0.9, 5), /^\[blocked\] .* Total 297.0 ms/);
  assert.match(await page.hoverFrame(0.1, 4), /^\[runnable\] .* Total 100.0 ms/);
  await page.click('#clear-range');
  await page.click('#metrics button:nth-child(3)');
  await expectText('#status', /^all · Total 2.70 s/);
});

check('a thread that only waits stays chosen', 'labels.html', async () => {
  await page.click('#metrics button:nth-child(2)');
  await page.choose('#thread', 'idle');
  await page.click('#metrics button:nth-child(1)');
  assert.equal(await page.chosen('#thread'), 'idle · tid 12 (0.00%)');
  await expectText('#status', /^all · Total 0 samples/);
  await expectText('#empty', /^cpu: 0 samples for idle \(12\)\.$/);
  await page.click('#metrics button:nth-child(2)');
  await expectText('#status', /^all · Total 50.0 ms/);
});

check('menus follow the time range', 'two.html', async () => {
  await page.drag('#strip', [0.001, 0.499]);
  assert.deepEqual(await page.options('#thread'),
      ['All threads', 'accept · tid 10 (70.59%)', 'backup · tid 20 (29.41%)']);
  assert.deepEqual(await page.options('#process'),
      ['All processes', 'web · pid 10 (70.59%)', 'backup · pid 20 (29.41%)']);
});

check('labels', 'labels.html', async () => {
  assert.deepEqual(await page.options('#label'),
      ['All labels', 'env=prod (100.00%)', 'pod=shop (90.00%)', 'pod=cron (10.00%)']);
  await page.choose('#label', 'pod=shop');
  await expectText('#status', /^all · Total 90 samples/);
  assert.deepEqual(await page.options('#process'), ['All processes',
    'web · 2 processes (100.00%)', 'web · pid 10 (66.67%)', 'web · pid 11 (33.33%)']);
  await page.choose('#process', 'web · pid 11');
  await page.driver.reload();
  assert.equal(await page.chosen('#label'), 'pod=shop (90.00%)');
  await expectText('#status', /^all · Total 30 samples/);
});

check('the zoom outlasts a range that lacks it', 'two.html', async () => {
  await page.clickFrame(0.9, 4);
  await expectText('#status', /^render /);
  await page.drag('#strip', [0.1, 0.2, 0.748]);
  await expectText('#status', /^render · Total 200 samples/);
  await page.drag('#strip', [0.1, 0.2]);
  await expectText('#status', /^serve .* The frame that was zoomed to has no samples here$/);
  await page.click('#clear-range');
  await expectText('#status', /^render · Total 400 samples/);
});
