// Drives headless Chromium through its DevTools pipe, with real input events.

import {spawn} from 'node:child_process';
import {once} from 'node:events';

const ROW_PIXELS = 20;
const SHIFT = 8;

export class Browser {
  /** Exceptions, console errors, dialogs and requests beyond the page itself. */
  problems = [];
  #replies = new Map();
  #lastId = 0;
  #session;
  #onLoad;

  static async launch(profileFolder) {
    const browser = new Browser(profileFolder);
    const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
    const {sessionId} = await browser.send('Target.attachToTarget', {targetId, flatten: true});
    browser.#session = sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) {
      await browser.send(`${domain}.enable`);
    }
    await browser.send('Emulation.setDeviceMetricsOverride',
        {width: 1400, height: 800, deviceScaleFactor: 1, mobile: false});
    return browser;
  }

  constructor(profileFolder) {
    this.process = spawn('chromium', [
      '--headless', '--no-sandbox', '--disable-gpu', '--disable-dev-shm-usage',
      '--remote-debugging-pipe', `--user-data-dir=${profileFolder}`, '--no-first-run',
      '--disable-background-networking', '--disable-component-update',
      '--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server',
    ], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
    let unfinished = '';
    this.process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unfinished + text).split('\0');
      unfinished = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive({id, result, error, method, params}) {
    if (id) return this.#replies.get(id)(result, error);
    if (method === 'Page.loadEventFired') this.#onLoad?.();
    const isRequest = method === 'Network.requestWillBeSent' &&
        params.type !== 'Document' && !params.request.url.startsWith('data:');
    if (isRequest || ['Runtime.exceptionThrown', 'Page.javascriptDialogOpening'].includes(method) ||
        (method === 'Log.entryAdded' && params.entry.level === 'error')) {
      this.problems.push(JSON.stringify(params));
    }
  }

  send(method, params = {}) {
    const id = ++this.#lastId;
    const message = JSON.stringify({id, method, params, sessionId: this.#session});
    this.process.stdio[3].write(`${message}\0`);
    return new Promise((resolve, reject) => this.#replies.set(id,
        (result, error) => error ? reject(new Error(error.message)) : resolve(result)));
  }

  async close() {
    this.#session = undefined;
    this.send('Browser.close');
    await once(this.process, 'exit');
  }

  async open(path, scheme = 'light') {
    await this.send('Emulation.setEmulatedMedia',
        {features: [{name: 'prefers-color-scheme', value: scheme}]});
    const loaded = new Promise((resolve) => this.#onLoad = resolve);
    await this.send('Page.navigate', {url: `file://${path}`});
    await loaded;
  }

  /** Evaluates once the page has drawn what it had to. `$` is querySelector. */
  async evaluate(expression) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))
          .then(() => (($) => ${expression})((selector) => document.querySelector(selector)))`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(JSON.stringify(exceptionDetails));
    return result.value;
  }

  async text(selector) {
    return (await this.evaluate(`$('${selector}').innerText`)).replace(/\s+/g, ' ').trim();
  }

  /** The point `across` of the way over an element, and `down` pixels into it. */
  async #point(selector, across, down) {
    const {x, y, width} = await this.evaluate(`$('${selector}').getBoundingClientRect().toJSON()`);
    return {x: x + across * width, y: y + down};
  }

  #mouse(type, point, button = 'left') {
    return this.send('Input.dispatchMouseEvent', {type, ...point, button, clickCount: 1});
  }

  async drag(selector, from, to, down = 10) {
    const start = await this.#point(selector, from, down);
    const end = await this.#point(selector, to, down);
    await this.#mouse('mousePressed', start);
    await this.#mouse('mouseMoved', end);
    await this.#mouse('mouseReleased', end);
  }

  click(selector) {
    return this.drag(selector, 0.5, 0.5);
  }

  clickFrame(across, row) {
    return this.drag('#flames', across, across, (row + 0.5) * ROW_PIXELS);
  }

  /** The tooltip of the frame there, or '' if there is none. */
  async hoverFrame(across, row) {
    await this.#mouse('mouseMoved',
        await this.#point('#flames', across, (row + 0.5) * ROW_PIXELS), 'none');
    return await this.evaluate('$("#tooltip").hidden') ? '' : this.text('#tooltip');
  }

  async colorOfFrame(across, row) {
    const [red, green, blue] = await this.evaluate(`[...$('#flames').getContext('2d')
        .getImageData($('#flames').width * ${across}, ${row * ROW_PIXELS + 2}, 1, 1).data]`);
    return {red, green, blue};
  }

  async press(...keys) {
    for (const chord of keys) {
      const key = chord.replace('Shift+', '');
      const modifiers = key === chord ? 0 : SHIFT;
      await this.send('Input.dispatchKeyEvent', {type: 'keyDown', key, modifiers});
      await this.send('Input.dispatchKeyEvent', {type: 'keyUp', key, modifiers});
    }
  }

  type(text) {
    return this.send('Input.insertText', {text});
  }

  choose(menu, start) {
    return this.evaluate(`{
      const menu = $('${menu}');
      menu.selectedIndex = [...menu.options].findIndex(({text}) => text.startsWith('${start}'));
      menu.dispatchEvent(new Event('change'));
    }`);
  }
}
