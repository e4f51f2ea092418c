// What the checks share: the browser, and the folder of pages that page_test.cc made.
// Frames lie in the order of their names: in two.html, backup has the first quarter
// and web the rest.

import assert from 'node:assert/strict';
import {Browser} from './browser.mjs';

const [browserName, pagesFolder, onlyCheck = ''] = process.argv.slice(2);
const checks = [];

export const folder = pagesFolder;
export const page = await Browser.launch(browserName, `${folder}/${browserName}`);

/** Adds a check, which starts on a freshly opened `file`. */
export function check(name, file, body) {
  if (name.includes(onlyCheck)) checks.push({name, file, body});
}

export async function expectText(selector, pattern) {
  assert.match(await page.text(selector), pattern);
}

export async function runChecks() {
  assert.notEqual(checks.length, 0);
  for (const {name, file, body} of checks) {
    try {
      await page.open(`${folder}/${file}`);
      await body();
      assert.deepEqual(await page.driver.takeProblems(), []);
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}\n${await page.driver.takeProblems()}`);
      process.exitCode = 1;
    }
  }
  await page.driver.close();
}
