// Numbers as text.

/** @import {Change} from './change.js' */
/** @import {Metric} from './profile.js' */

/** @param {number} share From 0 to 1. */
export function formatShare(share) {
  return `${(100 * (share || 0)).toFixed(2)}%`;
}

/**
 * "1,234", "1.23 s" or "1.2 MB".
 * @param {number} amount
 * @param {Metric} metric
 */
export function formatFigure(amount, {unit}) {
  if (unit === 'microseconds') {
    if (amount >= 1e6) return `${(amount / 1e6).toFixed(2)} s`;
    return amount >= 1e3 ? `${(amount / 1e3).toFixed(1)} ms` : `${amount.toFixed(0)} µs`;
  }
  if (unit === 'bytes') {
    if (amount >= 1e9) return `${(amount / 1e9).toFixed(2)} GB`;
    if (amount >= 1e6) return `${(amount / 1e6).toFixed(1)} MB`;
    return amount >= 1e3 ? `${(amount / 1e3).toFixed(1)} kB` : `${amount.toFixed(0)} B`;
  }
  // Folded text may have counts such as 0.025.
  return amount < 100 ? String(Number(amount.toPrecision(3))) :
    Math.round(amount).toLocaleString('en-US');
}

/**
 * "1,234 samples", "1.23 s" or "1.2 MB".
 * @param {number} amount
 * @param {Metric} metric
 */
export function formatAmount(amount, metric) {
  const [figure, {unit}] = [formatFigure(amount, metric), metric];
  if (['microseconds', 'bytes', 'count'].includes(unit)) return figure;
  return `${figure} ${figure === '1' ? unit.replace(/s$/, '') : unit}`;
}

/**
 * "600 samples (30.00%)"
 * @param {number} amount
 * @param {number} whole
 * @param {Metric} metric
 */
export function formatPart(amount, whole, metric) {
  return `${formatAmount(amount, metric)} (${formatShare(amount / whole)})`;
}

/** @param {Change} change */
export function formatDifference({before, after}) {
  return (after < before ? '−' : '+') + formatShare(Math.abs(after - before));
}

/** @param {number} nanoseconds */
export function formatMoment(nanoseconds) {
  return `${Number((nanoseconds / 1e9).toFixed(3))} s`;
}
