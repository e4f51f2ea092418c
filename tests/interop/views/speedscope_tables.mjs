// Opens FILE in the speedscope whose page is INDEX, as its own launcher does.
// Prints each thread's title, and its table of total, self and name.

import {readFileSync, writeFileSync} from 'node:fs';
import {basename} from 'node:path';
import {Browser} from './page/browser.mjs';

const [index, file] = process.argv.slice(2);
const page = await Browser.launch('chromium', `${file}.chromium`);

async function textOnceItHas(pattern) {
  for (const deadline = Date.now() + 60_000; ;) {
    const text = await page.evaluate('document.body.innerText');
    if (pattern.test(text)) return text;
    if (Date.now() > deadline) {
      throw new Error(`no ${pattern} in: ${text}\n${await page.driver.takeProblems()}`);
    }
  }
}

try {
  const base64 = readFileSync(file, 'base64');
  writeFileSync(`${file}.js`, `speedscope.loadFileFromBase64('${basename(file)}', '${base64}')`);
  await page.open(`${index}#view=sandwich&localProfilePath=${file}.js`);
  for (let thread = 1, threads = 1; thread <= threads; ++thread) {
    const text = await textOnceItHas(new RegExp(`\\(${thread}/\\d+\\)[^]*Symbol Name\\n.`));
    const [, title, count, table] = text.match(/(.*) \(\d+\/(\d+)\)[^]*Symbol Name\n([^]*)/);
    threads = Number(count);
    console.log(`${title}\n${table.replace(/ \([<>\d.]+%\)\s+/g, ' ').trim()}`);
    await page.press('n');
  }
} finally {
  await page.driver.close();
}
