// Which names, and so which stacks, a query matches.

/** @import {Profile} from './profile.js' */

/**
 * Names such as `operator[]` and `f(int*)` are full of what means something
 * else in a regular expression, so a query matches as text or as a pattern.
 * @param {string} query In double quotes, it is a whole name.
 * @returns {(name: string) => boolean}
 */
function makeMatcher(query) {
  if (/^".+"$/.test(query)) return (name) => name === query.slice(1, -1);
  const ignoresCase = query === query.toLowerCase();
  /** @param {string} name */
  const hasText = (name) => (ignoresCase ? name.toLowerCase() : name).includes(query);
  // "[blocked]" and "_[k]" are names, not sets of letters.
  if (/^_?\[\w+\]$/.test(query)) return hasText;
  try {
    const pattern = new RegExp(query, ignoresCase ? 'i' : '');
    return (name) => hasText(name) || pattern.test(name);
  } catch {
    return hasText;
  }
}

export class Search {
  /**
   * @param {Profile} profile
   * @param {string} query
   */
  constructor(profile, query) {
    // A row of the table asks for one of several functions of a name.
    this.names = profile.about.names.map(makeMatcher(query))
        .map((matches, name) => matches || query === `"${profile.distinctName(name)}"`);
    /** 1 for each node that matches or lies below one that does. */
    this.stacks = new Uint8Array(profile.size);
    for (let node = 1; node < profile.size; node++) {
      const matches = this.names[profile.name[node]];
      this.stacks[node] = matches ? 1 : this.stacks[profile.parent[node]];
    }
  }

  /** @param {Float64Array} self By node. */
  matchedAmount(self) {
    return self.reduce((sum, amount, node) => sum + amount * this.stacks[node], 0);
  }
}
