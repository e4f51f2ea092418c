// How a share differs between the two profiles of a comparison.

/** @import {Comparison} from './profile.js' */

/**
 * @typedef {object} Change
 * @property {number} before From 0 to 1.
 * @property {number} after
 * @property {'grew' | 'shrank' | 'noise'} verdict
 *
 * @typedef {(shown: number, other: number) => Change} Judge
 */

/**
 * The test that `cairn diff` applies to its table: two proportions, pooled.
 * @param {Comparison} comparison
 * @param {boolean} showsAfter
 * @param {number} shownWhole
 * @param {number} otherWhole
 * @returns {Judge}
 */
export function makeJudge({observations: [n, m], noiseLimit}, showsAfter, shownWhole, otherWhole) {
  return (shown, other) => {
    const shares = [other / otherWhole || 0, shown / shownWhole || 0];
    const [before, after] = showsAfter ? shares : shares.reverse();
    const pooled = (before * n + after * m) / (n + m);
    const error = Math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
    const hasMoved = Math.abs(after - before) > Math.max(noiseLimit * error, 1e-9);
    return {before, after, verdict: hasMoved ? (after > before ? 'grew' : 'shrank') : 'noise'};
  };
}
