// Which names, and so which stacks, a query matches.

import {PatternRunner} from './pattern_runner.js';

/** @import {Profile} from './profile.js' */

const HAS_PATTERN_SYNTAX = /[\\^$.*+?()[\]{}|]/;
/** "[blocked]", "_[k]" and "operator+" are names, even in a profile that lacks them. */
const READS_AS_NAME = /^_?\[\w+\]$|^[\w:<>, ]*operator[^\w\s\\.$]+$|^[\w:]+\(\)$/;

/** @param {string} query */
export const isWholeName = (query) => /^".+"$/.test(query);

/** What a query found. */
export class Matches {
  /**
   * @param {Profile} profile
   * @param {Uint8Array} names 1 for each that matches.
   */
  constructor(profile, names) {
    this.names = names;
    /** 1 for each node that matches or lies below one that does. */
    this.stacks = new Uint8Array(profile.size);
    for (let node = 1; node < profile.size; node++) {
      this.stacks[node] = names[profile.name[node]] | this.stacks[profile.parent[node]];
    }
  }

  /** @param {Float64Array} self By node. */
  amountIn(self) {
    return self.reduce((sum, amount, node) => sum + amount * this.stacks[node], 0);
  }
}

/** The latest query, and how far it has got. */
export class Search {
  /** @type {Matches | null} */
  matches = null;
  isPattern = false;
  /** While it is, `matches` are still those of the query before. */
  isRunning = false;
  problem = '';
  /** @type {(() => void) | null} */
  #sequel = null;

  /**
   * @param {Profile} profile
   * @param {() => void} onLateEnd Of a query that was still running when `start` returned.
   */
  constructor(profile, onLateEnd) {
    this.profile = profile;
    this.onLateEnd = onLateEnd;
    this.runner = new PatternRunner(profile.about.names);
  }

  /**
   * Names such as `f(int*)` are full of what means something else in a regular
   * expression. So unless `syntax` says, a query is text if any name has that text.
   * @param {string} query
   * @param {string} syntax "text", "regex" or "".
   */
  start(query, syntax) {
    this.runner.cancel();
    this.#sequel = null;
    this.isPattern = syntax === 'regex';
    if (!query) return this.#end(null);
    if (!this.isPattern) {
      const names = this.#findText(query);
      this.isPattern = syntax !== 'text' && !names.includes(1) && !isWholeName(query) &&
          HAS_PATTERN_SYNTAX.test(query) && !READS_AS_NAME.test(query);
      if (!this.isPattern) return this.#end(names);
    }
    const letters = query.replace(/\\./g, '');
    let pattern;
    try {
      pattern = new RegExp(query, letters === letters.toLowerCase() ? 'i' : '');
    } catch (error) {
      // Some browsers repeat the pattern before the reason.
      return this.#end(`Bad regular expression: ${String(error).split(': ').at(-1)}`);
    }
    this.isRunning = true;
    this.runner.run(pattern, (outcome) => {
      this.#end(outcome);
      this.onLateEnd();
      this.#sequel?.();
    });
  }

  /** @param {() => void} action For when the running query ends. Another query drops it. */
  whenDone(action) {
    this.#sequel = action;
  }

  /** @param {string} query */
  #findText(query) {
    const {names} = this.profile.about;
    if (isWholeName(query)) {
      const whole = query.slice(1, -1);
      // A row of the table asks for one of several functions of a name.
      return Uint8Array.from(names,
          (text, name) => Number(text === whole || this.profile.distinctName(name) === whole));
    }
    const ignoresCase = query === query.toLowerCase();
    return Uint8Array.from(names,
        (text) => Number((ignoresCase ? text.toLowerCase() : text).includes(query)));
  }

  /** @param {Uint8Array | string | null} outcome The names that match, or a problem. */
  #end(outcome) {
    this.isRunning = false;
    this.problem = typeof outcome === 'string' ? outcome : '';
    this.matches = outcome instanceof Uint8Array ? new Matches(this.profile, outcome) : null;
  }
}
