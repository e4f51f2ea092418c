// The data that cairn puts in the page.

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit Such as "samples". Every time is in "microseconds".
 * @property {number[]} scales Units for each amount of a series.
 *
 * @typedef {object} Thread
 * @property {number} pid
 * @property {number} tid
 * @property {string} process
 * @property {string} name
 * @property {number[]} labels
 *
 * @typedef {object} Comparison Its two metrics are "before" and "after".
 * @property {number[]} observations Of each.
 * @property {number} noiseLimit In standard errors.
 * @property {boolean} absolute Whether amounts are compared, rather than shares.
 * @property {number} growth The later total over the earlier, whatever their sampling rates.
 * @property {{text: string, verdict: string}} whole How the total changed.
 *
 * @typedef {object} About
 * @property {string} title
 * @property {string[]} facts
 * @property {Metric[]} metrics
 * @property {string} metric The one to open on.
 * @property {string[]} names Sorted. Language functions of different files may have equal ones.
 * @property {string[]} modules
 * @property {number[]} nameModules
 * @property {Record<number, string>} [sources] By name: a language function's file and line.
 * @property {string[]} files Of source lines.
 * @property {Thread[]} threads
 * @property {string[]} labels Each "key=value".
 * @property {{start: number, width: number, count: number}} buckets In ns.
 * @property {Comparison} [comparison]
 *
 * @typedef {object} PageData
 * @property {About} about
 * @property {number[]} nodes Callers first, each role * names.length + name.
 *     A node is a child of the one before it, unless -N first goes N levels up.
 * @property {number[]} rows Six numbers each: the node less that of the row
 *     before, thread, series, first bucket, buckets, and the amount in each.
 * @property {number[]} lines Six numbers each: the name less that of the line
 *     before, file, line, series, self amount and total amount.
 */

export const Role = {
  user: 0, kernel: 1, jit: 2, inlined: 3, unnamed: 4,
  task: 5, stopMarker: 6, blocked: 7, runnable: 8, language: 9,
};

/** @param {number} role */
export const isCode = (role) => role <= Role.unnamed || role === Role.language;

/** @param {number} role */
export const isWaitState = (role) => role === Role.blocked || role === Role.runnable;

/** The call tree. Node 0 is the root, and a node's descendants follow it. */
export class Profile {
  /** @param {PageData} data */
  constructor({about, nodes, rows, lines}) {
    this.about = about;
    this.rows = rows;
    this.lines = lines;
    this.size = nodes.reduce((count, code) => count + (code < 0 ? 0 : 1), 0);
    this.parent = new Uint32Array(this.size);
    /** One past a node's last descendant. */
    this.end = new Uint32Array(this.size).fill(this.size);
    this.name = new Uint32Array(this.size);
    this.role = new Uint8Array(this.size);
    let node = 0;
    let parent = 0;
    for (const code of nodes) {
      for (let up = code; up < 0; up++) {
        this.end[parent] = node;
        parent = this.parent[parent];
      }
      if (code < 0) continue;
      this.parent[node] = parent;
      this.name[node] = code % about.names.length;
      this.role[node] = Math.floor(code / about.names.length);
      parent = node++;
    }
  }

  /**
   * The name, and if another is equal to it, its module: "read (io.py)".
   * @param {number} name
   */
  distinctName(name) {
    const {names} = this.about;
    const [text, module] = [names[name], this.moduleOf(name)];
    const isShared = names[name - 1] === text || names[name + 1] === text;
    return isShared && module ? `${text} (${module})` : text;
  }

  /**
   * The reverse of distinctName, or -1.
   * @param {string} text
   */
  findName(text) {
    return text ? this.about.names.findIndex((_, name) => this.distinctName(name) === text) : -1;
  }

  /** @param {number} name */
  moduleOf(name) {
    return this.about.modules[this.about.nameModules[name]];
  }

  /**
   * A language function's file and line, or else the module.
   * @param {number} name
   */
  placeOf(name) {
    return this.about.sources?.[name] ?? this.moduleOf(name);
  }

  /**
   * The nodes of a function that lie below no other of its nodes. Going by
   * these counts a recursive stack once.
   * @param {number} name
   */
  outermostCalls(name) {
    const calls = [];
    for (let node = this.name.indexOf(name); node >= 0;) {
      const isCall = isCode(this.role[node]);
      if (isCall) calls.push(node);
      node = this.name.indexOf(name, isCall ? this.end[node] : node + 1);
    }
    return calls;
  }

  /**
   * The function that a sample was in: the caller of a "[blocked]" leaf.
   * @param {number} leaf
   */
  functionNode(leaf) {
    return isWaitState(this.role[leaf]) ? this.parent[leaf] : leaf;
  }
}
