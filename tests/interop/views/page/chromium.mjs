// Drives headless Chromium through its DevTools pipe. browser.mjs says what a driver offers.

import {spawn} from 'node:child_process';
import {once} from 'node:events';

const SHIFT = 8;
const MOUSE_EVENTS = {down: 'mousePressed', move: 'mouseMoved', up: 'mouseReleased'};
/** Chromium acts on these keys only if it is given their codes. */
const KEY_DETAILS = {
  Tab: {windowsVirtualKeyCode: 9},
  Enter: {windowsVirtualKeyCode: 13, text: '\r'},
};

export class Chromium {
  #problems = [];
  #replies = new Map();
  #lastId = 0;
  #session;
  #onLoad;

  static async launch(profileFolder, size) {
    const driver = new Chromium(profileFolder);
    const {targetId} = await driver.#send('Target.createTarget', {url: 'about:blank'});
    const {sessionId} = await driver.#send('Target.attachToTarget', {targetId, flatten: true});
    driver.#session = sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) {
      await driver.#send(`${domain}.enable`);
    }
    await driver.#send('Emulation.setDeviceMetricsOverride',
        {...size, deviceScaleFactor: 1, mobile: false});
    return driver;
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
        params.type !== 'Document' && !/^(data|blob):/.test(params.request.url);
    if (isRequest || ['Runtime.exceptionThrown', 'Page.javascriptDialogOpening'].includes(method) ||
        (method === 'Log.entryAdded' && params.entry.level === 'error')) {
      this.#problems.push(JSON.stringify(params));
    }
  }

  #send(method, params = {}) {
    const id = ++this.#lastId;
    const message = JSON.stringify({id, method, params, sessionId: this.#session});
    this.process.stdio[3].write(`${message}\0`);
    return new Promise((resolve, reject) => this.#replies.set(id,
        (result, error) => error ? reject(new Error(error.message)) : resolve(result)));
  }

  async #load(method, params) {
    const loaded = new Promise((resolve) => this.#onLoad = resolve);
    await this.#send(method, params);
    await loaded;
  }

  async close() {
    this.#session = undefined;
    this.#send('Browser.close');
    await once(this.process, 'exit');
  }

  takeProblems() {
    return this.#problems.splice(0);
  }

  preferScheme(value) {
    return this.#send('Emulation.setEmulatedMedia',
        {features: [{name: 'prefers-color-scheme', value}]});
  }

  navigate(url) {
    return this.#load('Page.navigate', {url});
  }

  reload() {
    return this.#load('Page.reload');
  }

  async evaluate(expression) {
    const {result, exceptionDetails} = await this.#send('Runtime.evaluate',
        {expression, awaitPromise: true, returnByValue: true});
    if (exceptionDetails) throw new Error(JSON.stringify(exceptionDetails));
    return result.value;
  }

  async mouse(...steps) {
    let isHeld = false;
    for (const [action, point] of steps) {
      isHeld ||= action === 'down';
      await this.#send('Input.dispatchMouseEvent',
          {type: MOUSE_EVENTS[action], ...point, button: isHeld ? 'left' : 'none', clickCount: 1});
    }
  }

  async press(key, withShift) {
    const event = {key, modifiers: withShift ? SHIFT : 0, ...KEY_DETAILS[key]};
    if (key.length === 1) event.text = key;
    await this.#send('Input.dispatchKeyEvent', {type: 'keyDown', ...event});
    await this.#send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
  }

  async screenshot() {
    return (await this.#send('Page.captureScreenshot')).data;
  }
}
