// The frames of the graph. They are made when they are first drawn, since a
// whole inverted tree can be far larger than the profile.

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
 * @property {number[]} members Its node; or when inverted, a pair of nodes for
 *     each stack: the one here, and the leaf.
 * @property {Box[] | null} children
 */

export class BoxTree {
  /**
   * @param {Profile} profile
   * @param {Tally} shown
   * @param {Tally} other
   * @param {boolean} inverted
   */
  constructor(profile, shown, other, inverted) {
    this.profile = profile;
    this.shown = shown;
    this.other = other;
    this.inverted = inverted;
    this.root = this.#boxOfNode(null, 0);
  }

  /** @param {Box} box */
  childrenOf(box) {
    if (!box.children) {
      box.children = this.inverted ? this.#callersOf(box) : this.#calleesOf(box);
      let start = box.start;
      for (const child of box.children) {
        child.start = start;
        start += child.total;
      }
    }
    return box.children;
  }

  /**
   * The box that has the names of one from another tree, or its nearest ancestor.
   * @param {Box} stranger
   */
  counterpartOf(stranger) {
    let box = this.root;
    for (const {name} of pathTo(stranger).slice(1)) {
      const child = this.childrenOf(box).find((other) => other.name === name);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * @param {Box | null} parent
   * @param {number} node
   * @returns {Box}
   */
  #boxOfNode(parent, node) {
    return {
      parent,
      depth: parent ? parent.depth + 1 : 0,
      name: this.profile.name[node],
      role: this.profile.role[node],
      start: 0,
      total: this.shown.total[node],
      self: this.shown.self[node],
      other: this.other.total[node],
      members: [node],
      children: null,
    };
  }

  /** @param {Box} box */
  #calleesOf(box) {
    const {end} = this.profile;
    const [node] = box.members;
    const callees = [];
    for (let child = node + 1; child < end[node]; child = end[child]) {
      if (this.shown.total[child] > 0) callees.push(this.#boxOfNode(box, child));
    }
    return callees;
  }

  /** @param {Box} box */
  #callersOf(box) {
    const {profile, shown, other} = this;
    /** @type {Map<number, Box>} */
    const callers = new Map();
    /** @type {(node: number, leaf: number) => void} */
    const add = (node, leaf) => {
      if (node === 0) return;
      let caller = callers.get(profile.name[node]);
      if (!caller) {
        caller = {...this.#boxOfNode(box, node), total: 0, self: 0, other: 0, members: []};
        callers.set(caller.name, caller);
      }
      caller.role = Math.min(caller.role, profile.role[node]);
      caller.total += shown.self[leaf];
      caller.other += other.self[leaf];
      if (box === this.root) caller.self += shown.self[leaf];
      caller.members.push(node, leaf);
    };
    if (box === this.root) {
      for (let leaf = 1; leaf < profile.size; leaf++) {
        if (shown.self[leaf] > 0 || other.self[leaf] > 0) add(leaf, leaf);
      }
    } else {
      for (let i = 0; i < box.members.length; i += 2) {
        add(profile.parent[box.members[i]], box.members[i + 1]);
      }
    }
    return [...callers.values()]
        .filter((caller) => caller.total > 0)
        .sort((a, b) => b.total - a.total || a.name - b.name);
  }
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
