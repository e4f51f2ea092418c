// Drives headless Firefox through Marionette, which is JSON on a loopback socket.
// browser.mjs says what a driver offers.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {existsSync, mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {connect} from 'node:net';
import {setTimeout as sleep} from 'node:timers/promises';

const PREFERENCES = {
  'marionette.port': 0,
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  // These only save time: fewer processes, and no scripts of Firefox's own start page.
  'fission.autostart': false,
  'dom.ipc.processPrelaunch.enabled': false,
  'browser.newtabpage.enabled': false,
};
/** As WebDriver spells them. */
const KEY_CODES = {
  Backspace: '\uE003', Tab: '\uE004', Enter: '\uE006', Shift: '\uE008', Escape: '\uE00C',
  End: '\uE010', Home: '\uE011',
  ArrowLeft: '\uE012', ArrowUp: '\uE013', ArrowRight: '\uE014', ArrowDown: '\uE015',
};

export class Firefox {
  #replies = new Map();
  #lastId = 0;
  #socket;

  static async launch(profileFolder, {width, height}) {
    const driver = new Firefox(profileFolder);
    await driver.#connect(`${profileFolder}/MarionetteActivePort`);
    await driver.#send('WebDriver:NewSession', {});
    const [frameWidth, frameHeight] =
        await driver.evaluate('[outerWidth - innerWidth, outerHeight - innerHeight]');
    await driver.#send('WebDriver:SetWindowRect',
        {width: width + frameWidth, height: height + frameHeight});
    return driver;
  }

  constructor(profileFolder) {
    mkdirSync(profileFolder, {recursive: true});
    writeFileSync(`${profileFolder}/user.js`, Object.entries(PREFERENCES)
        .map(([name, value]) => `user_pref("${name}", ${value});\n`).join(''));
    // Its console and preferences can be reached only with "system access".
    this.process = spawn('firefox-esr', [
      '--headless', '--marionette', '--remote-allow-system-access', '--no-remote',
      '--profile', profileFolder,
    ], {stdio: 'ignore', env: {...process.env, HOME: profileFolder}});
  }

  async #connect(portFile) {
    const readPort = () => existsSync(portFile) && Number(readFileSync(portFile, 'utf8'));
    while (!readPort()) {
      if (this.process.exitCode !== null) throw new Error('Firefox did not start');
      await sleep(50);
    }
    this.#socket = connect({host: '127.0.0.1', port: readPort(), noDelay: true});
    // Each message is its length in bytes, a colon, and JSON.
    let unread = Buffer.alloc(0);
    this.#socket.on('data', (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      for (let colon; (colon = unread.indexOf(':')) >= 0;) {
        const end = colon + 1 + Number(unread.toString('utf8', 0, colon));
        if (end > unread.length) break;
        const message = JSON.parse(unread.toString('utf8', colon + 1, end));
        unread = unread.subarray(end);
        if (Array.isArray(message)) this.#replies.get(message[1])(message[2], message[3]);
      }
    });
    await once(this.#socket, 'data');
  }

  #send(command, parameters = {}) {
    const id = ++this.#lastId;
    const message = JSON.stringify([0, id, command, parameters]);
    this.#socket.write(`${Buffer.byteLength(message)}:${message}`);
    return new Promise((resolve, reject) => this.#replies.set(id,
        (error, result) => error ? reject(new Error(error.message)) : resolve(result?.value)));
  }

  /** Runs `script` in the browser itself, rather than in the page. */
  async #inBrowser(script) {
    await this.#send('Marionette:SetContext', {value: 'chrome'});
    const value = await this.#send('WebDriver:ExecuteScript', {script});
    await this.#send('Marionette:SetContext', {value: 'content'});
    return value;
  }

  async close() {
    this.#send('Marionette:Quit', {flags: ['eForceQuit']});
    await once(this.process, 'exit');
  }

  /** A request would break the page's security policy, which the console reports. */
  takeProblems() {
    return this.#inBrowser(`
        const messages = Services.console.getMessageArray();
        Services.console.reset();
        return messages.filter((message) => message instanceof Ci.nsIScriptError &&
            message.flags === message.errorFlag && /^(file|blob):/.test(message.sourceName))
            .map(String);`);
  }

  preferScheme(scheme) {
    return this.#inBrowser(`Services.prefs.setIntPref(
        'layout.css.prefers-color-scheme.content-override', ${scheme === 'dark' ? 0 : 1})`);
  }

  navigate(url) {
    return this.#send('WebDriver:Navigate', {url});
  }

  reload() {
    return this.#send('WebDriver:Refresh');
  }

  evaluate(expression) {
    return this.#send('WebDriver:ExecuteScript', {script: `return ${expression}`});
  }

  mouse(...steps) {
    const actions = steps.flatMap(([action, {x, y}]) => [
      {type: 'pointerMove', x: Math.round(x), y: Math.round(y), duration: 0},
      ...{down: [{type: 'pointerDown', button: 0}], move: [], up: [{type: 'pointerUp', button: 0}]}[
          action],
    ]);
    return this.#send('WebDriver:PerformActions',
        {actions: [{type: 'pointer', id: 'mouse', actions}]});
  }

  press(key, withShift) {
    const keys = [...withShift ? ['Shift'] : [], key].map((name) => KEY_CODES[name] ?? name);
    const actions = [
      ...keys.map((value) => ({type: 'keyDown', value})),
      ...keys.reverse().map((value) => ({type: 'keyUp', value})),
    ];
    return this.#send('WebDriver:PerformActions', {actions: [{type: 'key', id: 'keys', actions}]});
  }

  screenshot() {
    return this.#send('WebDriver:TakeScreenshot', {full: false});
  }
}
