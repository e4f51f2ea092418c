// How a figure differs between the two profiles of a comparison. The tests are
// those of `cairn diff`, in profile/views/comparison.cc.

/** @import {Comparison} from './profile.js' */

/**
 * @typedef {object} Change
 * @property {number} before A share; or if the comparison is absolute, a part of the earlier total.
 * @property {number} after
 * @property {'grew' | 'shrank' | 'noise'} verdict
 * @property {'new' | 'gone' | ''} mark If one profile alone has it.
 */

const ROUNDING = 1e-9;

/** Its methods take an amount of the profile that is shown, and one of the other. */
export class Judge {
  /**
   * @param {Comparison} comparison
   * @param {boolean} showsAfter
   * @param {number} shownWhole
   * @param {number} otherWhole
   */
  constructor(comparison, showsAfter, shownWhole, otherWhole) {
    this.comparison = comparison;
    this.showsAfter = showsAfter;
    const afterScale = comparison.absolute ? comparison.growth : 1;
    this.shownScale = shownWhole && (showsAfter ? afterScale : 1) / shownWhole;
    this.otherScale = otherWhole && (showsAfter ? 1 : afterScale) / otherWhole;
  }

  /**
   * @param {number} shown
   * @param {number} other
   */
  sizeOfChange(shown, other) {
    const size = Math.abs(shown * this.shownScale - other * this.otherScale);
    return size > ROUNDING ? size : 0;
  }

  /**
   * @param {number} shown
   * @param {number} other
   * @returns {Change}
   */
  compare(shown, other) {
    const figures = [other * this.otherScale, shown * this.shownScale];
    const [before, after] = this.showsAfter ? figures : figures.reverse();
    const noise = this.comparison.noiseLimit * this.#standardError(before, after);
    const direction = after > before ? 'grew' : 'shrank';
    const verdict = this.sizeOfChange(shown, other) > noise ? direction : 'noise';
    const isOneSided = (before === 0) !== (after === 0);
    return {before, after, verdict, mark: isOneSided ? (before === 0 ? 'new' : 'gone') : ''};
  }

  /**
   * Of two Poisson counts, or of two proportions; pooled either way.
   * @param {number} before
   * @param {number} after
   */
  #standardError(before, after) {
    const {observations: [n, m], absolute, growth} = this.comparison;
    if (n === 0 || m === 0) return Infinity;
    if (absolute) return Math.sqrt(before * growth / m + after / n);
    const pooled = (before * n + after * m) / (n + m);
    return Math.sqrt(Math.max(0, pooled * (1 - pooled)) * (1 / n + 1 / m));
  }
}
