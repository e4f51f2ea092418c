// Where the boxes of one zoom go: rows of those that are wide enough to see.

import {makeBand, pathTo} from './boxes.js';

/** @import {Box, BoxTree} from './boxes.js' */

const NARROWEST_PIXELS = 0.5;
/** A click on a grey band zooms to at most this many of its boxes, so that all get room. */
const MOST_IN_BAND = 24;
/** Past this much work, further rows wait until they are scrolled to. */
const EAGER_WORK = 200000;

export class Layout {
  /**
   * @param {BoxTree} tree
   * @param {Box} focus It and its ancestors take the whole width.
   * @param {number} width In pixels.
   */
  constructor(tree, focus, width) {
    this.tree = tree;
    this.focus = focus;
    this.width = width;
    this.scale = width / focus.total;
    /** Each from left to right. */
    this.rows = focus.total > 0 ? pathTo(focus).map((box) => [box]) : [];
    /**
     * By depth, the runs of boxes that are too narrow to draw one by one. Left
     * blank, they would pass for their caller's own time.
     * @type {{left: number, width: number, boxes: Box[]}[][]}
     */
    this.crowds = [];
    this.isWhole = this.rows.length === 0;
    this.work = 0;
  }

  /** @param {number} count Rows that must be there, if the graph has them. */
  extendTo(count) {
    const narrowest = NARROWEST_PIXELS / this.scale;
    while (!this.isWhole && (this.rows.length < count || this.work < EAGER_WORK)) {
      const row = [];
      const crowds = [];
      for (const box of this.rows[this.rows.length - 1]) {
        this.work += box.nodes.length;
        /** @type {Layout['crowds'][0][0] | null} */
        let crowd = null;
        for (const child of this.tree.childrenOf(box)) {
          if (child.total >= narrowest) {
            row.push(child);
            crowd = null;
          } else {
            if (!crowd) crowds.push(crowd = {left: this.leftOf(child), width: 0, boxes: []});
            crowd.boxes.push(child);
            crowd.width += this.widthOf(child);
          }
        }
      }
      this.crowds[this.rows.length] = crowds;
      this.isWhole = row.length === 0;
      if (!this.isWhole) this.rows.push(row);
    }
  }

  /** @param {Box} box */
  leftOf(box) {
    return Math.max(0, (box.start - this.focus.start) * this.scale);
  }

  /** @param {Box} box */
  widthOf(box) {
    return Math.min(this.width, box.total * this.scale);
  }

  /**
   * In a crowd, it is a band of the boxes around `x`.
   * @param {number} x
   * @param {number} depth
   */
  boxAt(x, depth) {
    /** @param {Box} box */
    const endsPastX = (box) => x < this.leftOf(box) + this.widthOf(box);
    const drawn = this.rows[depth]?.find((box) => x >= this.leftOf(box) && endsPastX(box));
    if (drawn) return drawn;
    // The pointer moves by whole pixels, and a crowd may be narrower than one.
    const crowd = this.crowds[depth]?.find(({left, width}) => x + 1 > left && x < left + width);
    if (!crowd) return null;
    const {boxes} = crowd;
    if (boxes.length === 1) return boxes[0];
    const centred = boxes.findIndex(endsPastX) - MOST_IN_BAND / 2;
    const first = Math.max(0, Math.min(centred, boxes.length - MOST_IN_BAND));
    return makeBand(boxes.slice(first, first + MOST_IN_BAND));
  }

  /** @param {Box} box */
  shows(box) {
    return this.rows[box.depth]?.includes(box) ?? false;
  }

  /**
   * The box that an arrow key leads to; downwards, the widest.
   * @param {Box} box
   * @param {string} key
   */
  neighbourOf(box, key) {
    if (key === 'ArrowUp') return box.parent ?? box;
    if (key === 'ArrowDown') {
      this.extendTo(box.depth + 2);
      const below = (this.rows[box.depth + 1] ?? []).filter((other) => other.parent === box);
      return below.sort((a, b) => b.total - a.total)[0] ?? box;
    }
    const row = this.rows[box.depth] ?? [];
    return row[row.indexOf(box) + (key === 'ArrowLeft' ? -1 : 1)] ?? box;
  }
}
