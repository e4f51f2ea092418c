// The frames of the graph. They are made when they are first drawn, since a
// whole inverted tree can be far larger than the profile.

import {Role} from './profile.js';
import {withTotals} from './tally.js';

/** @import {Profile} from './profile.js' */
/** @import {Tally} from './tally.js' */

/**
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} name
 * @property {number} role
 * @property {number} start Its left edge, in the metric's unit.
 * @property {number} total
 * @property {number} self
 * @property {number} other Its total in the other profile of a comparison.
 * @property {number[]} nodes Those of the profile that it merges.
 * @property {number[]} origins For each of them, the node whose amount it brings: itself,
 *     or when inverted, the callee that the way out began at.
 * @property {Box[] | null} children
 * @property {Box[]} [parts] Of a band, which stands for several children of its parent.
 *
 * @typedef {object} Shape
 * @property {number} root The function to start from, with all its outermost calls as one
 *     box. With -1, the graph starts from the roots of stacks, or if inverted, their leaves.
 * @property {boolean} inverted Whether a box's children are its callers.
 */

export class BoxTree {
  /**
   * @param {Profile} profile
   * @param {Tally} shown
   * @param {Tally} other
   * @param {Shape} shape
   */
  constructor(profile, shown, other, shape) {
    this.profile = profile;
    this.shown = shown;
    this.other = other;
    this.inverted = shape.inverted;
    this.isOfFunction = shape.root >= 0;
    /** What shares are of. */
    this.whole = shown.total[0];
    /** Which amount an origin brings. @type {keyof Tally} */
    this.column = 'total';
    this.root = makeBox(null, this.isOfFunction ? shape.root : profile.name[0]);
    for (const node of this.isOfFunction ? profile.outermostCalls(shape.root) : [0]) {
      this.#merge(this.root, node, node);
    }
    if (this.inverted && !this.isOfFunction) this.column = 'self';
  }

  /** @param {BoxTree} tree */
  hasShapeOf(tree) {
    return this.inverted === tree.inverted && this.root.name === tree.root.name;
  }

  /** @param {Box} box */
  textOf({name, parts}) {
    return parts ? `${parts.length} narrow ${parts.length === 1 ? 'frame' : 'frames'}` :
      this.profile.about.names[name];
  }

  /**
   * Those that have a width, from left to right.
   * @param {Box} box
   */
  childrenOf(box) {
    if (!box.children) {
      box.children = box.parts ?
        box.parts.map((part) => ({...part, parent: box, depth: box.depth + 1, children: null})) :
        this.branchesOf(box).filter((child) => child.total > 0)
            .sort((a, b) => (this.inverted ? b.total - a.total : 0) || a.name - b.name);
      let start = box.start;
      for (const child of box.children) {
        child.start = start;
        start += child.total;
      }
    }
    return box.children;
  }

  /**
   * Its callees or callers, with those that only the other profile has.
   * @param {Box} box
   */
  branchesOf(box) {
    const {profile, shown, other, column} = this;
    /** @type {Map<number, Box>} */
    const branches = new Map();
    /** @type {(node: number, origin: number) => void} */
    const add = (node, origin) => {
      if (node === 0 || shown[column][origin] + other[column][origin] === 0) return;
      const name = profile.name[node];
      let branch = branches.get(name);
      if (!branch) branches.set(name, branch = makeBox(box, name));
      this.#merge(branch, node, origin);
    };
    if (!this.inverted) {
      const {end} = profile;
      for (const node of box.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) add(child, child);
      }
    } else if (box === this.root && !this.isOfFunction) {
      for (let leaf = 1; leaf < profile.size; leaf++) add(leaf, leaf);
    } else {
      box.nodes.forEach((node, i) => add(profile.parent[node], box.origins[i]));
    }
    return [...branches.values()];
  }

  /**
   * The part of `tally` that a zoom to `box` shows: it and its callees, or
   * when inverted, the whole of each stack through it.
   * @param {Box} box
   * @param {Tally} tally
   * @returns {Tally}
   */
  within(box, tally) {
    if (box === this.root && !this.isOfFunction) return tally;
    const {profile} = this;
    /** @param {Float64Array} amounts */
    const keep = (amounts) => {
      const kept = new Float64Array(profile.size);
      for (const origin of box.origins) {
        const end = this.column === 'self' ? origin + 1 : profile.end[origin];
        for (let node = origin; node < end; node++) kept[node] = amounts[node];
      }
      return kept;
    };
    return this.inverted ? withTotals(profile, keep(tally.self)) :
      {self: keep(tally.self), total: keep(tally.total)};
  }

  /**
   * @param {Box} box
   * @param {number} node
   * @param {number} origin
   */
  #merge(box, node, origin) {
    const role = this.profile.role[node];
    box.role = box.nodes.length === 0 ? role : Math.min(box.role, role);
    box.total += this.shown[this.column][origin];
    box.other += this.other[this.column][origin];
    if (node === origin) box.self += this.shown.self[node];
    box.nodes.push(node);
    box.origins.push(origin);
  }
}

/**
 * @param {Box | null} parent
 * @param {number} name
 * @returns {Box}
 */
function makeBox(parent, name) {
  return {
    parent, depth: parent ? parent.depth + 1 : 0, name, role: Role.task,
    start: 0, total: 0, self: 0, other: 0, nodes: [], origins: [], children: null,
  };
}

/**
 * One box for several children of a parent, so that they can be zoomed to together.
 * @param {Box[]} parts
 * @returns {Box}
 */
export function makeBand(parts) {
  return {
    ...makeBox(parts[0].parent, -1),
    parts,
    start: parts[0].start,
    total: parts.reduce((sum, part) => sum + part.total, 0),
    other: parts.reduce((sum, part) => sum + part.other, 0),
    origins: parts.flatMap((part) => part.origins),
  };
}

/**
 * @param {Box} box
 * @returns {Box[]} From the root.
 */
export function pathTo(box) {
  const path = [box];
  for (let above = box.parent; above; above = above.parent) path.push(above);
  return path.reverse();
}
