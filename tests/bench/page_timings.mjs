// node page_timings.mjs BROWSER FOLDER
// Times the pages that bench_flame_graph.py left there, from an action until the page
// has drawn its result. Prints the median milliseconds of each action as JSON.

import {Browser} from '../interop/views/page/browser.mjs';

const ROUNDS = 5;
const [name, folder] = process.argv.slice(2);
const page = await Browser.launch(name, `${folder}/${name}`);

/** `action` and `undo` are statements for the page. */
async function time(action, undo, waitsForSearch = true) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    times.push(await page.evaluate(`(async () => {
      const start = performance.now();
      ${action};
      do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
      while (${waitsForSearch} && $('#matched').ariaBusy === 'true');
      return performance.now() - start;
    })()`));
    await page.evaluate(`{${undo}}`);
  }
  return times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
}

const type = (query) => `$('#search').value = ${JSON.stringify(query)};
    $('#search').dispatchEvent(new Event('input'))`;
const click = (selector) => `$('${selector}').click()`;

await page.open(`${folder}/long.html`);
const searches = {
  text: await time(type('needle'), type('')),
  pattern: await time(type('.*needle.*'), type('')),
  endless: await time(type('(\\w+)+!'), type(''), false),
};
await page.open(`${folder}/small.html`);
console.log(JSON.stringify({
  ...searches,
  invert: await time(click('#invert'), click('#invert')),
  pick: await time(click('#function-rows tr'), `${click('#reset')}; ${type('')}`),
}));
await page.driver.close();
