// Uses the flame graph page as a person would, with real input events.
//
// It works through a driver for each browser. A driver can navigate, reload, evaluate,
// press a key, move the mouse through 'down', 'move' and 'up' steps, prefer a colour
// scheme, take a screenshot and close. Its `takeProblems` gives the page's exceptions,
// console errors and requests since it was last called.

import {Chromium} from './chromium.mjs';
import {Firefox} from './firefox.mjs';

const DRIVERS = {chromium: Chromium, firefox: Firefox};
const ROW_PIXELS = 20;

export class Browser {
  #scheme;

  static async launch(name, profileFolder) {
    return new Browser(await DRIVERS[name].launch(profileFolder, {width: 1400, height: 800}));
  }

  constructor(driver) {
    this.driver = driver;
  }

  /** `address` is a path, with or without a fragment. */
  async open(address, scheme = 'light') {
    if (scheme !== this.#scheme) await this.driver.preferScheme(this.#scheme = scheme);
    // An address that differs from the last only in its fragment would not be loaded.
    const [path] = address.split('#');
    if (address !== path && await this.driver.evaluate('location.pathname') === path) {
      await this.driver.navigate('about:blank');
    }
    await this.driver.navigate(`file://${address}`);
  }

  /** -1 is Back, and 1 is Forward. */
  travel(steps) {
    return this.evaluate(`new Promise((arrived) => {
      addEventListener('popstate', () => arrived(), {once: true});
      history.go(${steps});
    })`);
  }

  /** Evaluates once the page has drawn what it had to. `$` is querySelector. */
  evaluate(expression) {
    const drawn = 'new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))';
    return this.driver.evaluate(`${drawn}
        .then(() => (($) => ${expression})((selector) => document.querySelector(selector)))`);
  }

  async text(selector) {
    return (await this.evaluate(`$('${selector}').innerText`)).replace(/\s+/g, ' ').trim();
  }

  /** The cells of each row of a table's body. */
  rows(selector) {
    return this.evaluate(`[...$('${selector}').rows]
        .map((row) => [...row.cells].map((cell) => cell.textContent))`);
  }

  /** What the search box says, once it is no longer searching. */
  async matched() {
    while (await this.evaluate('$("#matched").ariaBusy') === 'true');
    return this.text('#matched');
  }

  /** The points at each of `across` of the way over an element, and `down` pixels into it. */
  async #points(selector, across, down) {
    const {x, y, width} = await this.evaluate(`$('${selector}').getBoundingClientRect().toJSON()`);
    return across.map((part) => ({x: x + part * width, y: y + down}));
  }

  /** From the first of `across`, by way of the others. */
  async drag(selector, across, down = 10) {
    const [start, ...rest] = await this.#points(selector, across, down);
    await this.driver.mouse(['down', start], ...rest.map((point) => ['move', point]),
        ['up', rest.at(-1) ?? start]);
  }

  click(selector) {
    return this.drag(selector, [0.5]);
  }

  /** The row of a table's body whose function has that name. */
  clickRow(selector, name) {
    return this.click(`${selector} td[title="${name}"]:last-child`);
  }

  clickFrame(across, row) {
    return this.drag('#flames', [across], (row + 0.5) * ROW_PIXELS);
  }

  /** The tooltip of the frame there, or '' if there is none. */
  async hoverFrame(across, row) {
    const [point] = await this.#points('#flames', [across], (row + 0.5) * ROW_PIXELS);
    await this.driver.mouse(['move', {x: point.x, y: point.y + 1}], ['move', point]);
    const text = await this.evaluate('$("#tooltip").hidden ? "" : $("#tooltip").innerText');
    return text.replace(/\s+/g, ' ').trim();
  }

  async colorOfFrame(across, row) {
    const [red, green, blue] = await this.evaluate(`[...$('#flames').getContext('2d')
        .getImageData($('#flames').width * ${across}, ${row * ROW_PIXELS + 2}, 1, 1).data]`);
    return {red, green, blue};
  }

  async press(...keys) {
    for (const chord of keys) {
      await this.driver.press(chord.replace('Shift+', ''), chord.startsWith('Shift+'));
    }
  }

  /** Replaces the query as a paste would, and gives what the search box then says. */
  async search(text) {
    await this.paste(text);
    return this.matched();
  }

  paste(text) {
    return this.evaluate(`{
      $('#search').focus();
      $('#search').select();
      document.execCommand('insertText', false, ${JSON.stringify(text)});
    }`);
  }

  options(menu) {
    return this.evaluate(`[...$('${menu}').options].map(({text}) => text.trim())`);
  }

  chosen(menu) {
    return this.evaluate(`$('${menu}').selectedOptions[0].text.trim()`);
  }

  choose(menu, start) {
    return this.evaluate(`{
      const menu = $('${menu}');
      menu.value = [...menu.options].find(({text}) => text.trim().startsWith('${start}')).value;
      menu.dispatchEvent(new Event('change'));
    }`);
  }
}
