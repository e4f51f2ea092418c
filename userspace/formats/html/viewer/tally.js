// Sums over the samples that the filters leave.

import {isCode} from './profile.js';

/** @import {Metric, Profile} from './profile.js' */

/**
 * @typedef {object} Filters
 * @property {Metric} metric
 * @property {boolean[] | null} threads Whether each one is shown.
 * @property {[number, number] | null} range First and last bucket.
 *
 * @typedef {{self: Float64Array, total: Float64Array}} Tally
 */

/**
 * @param {Profile} profile
 * @param {Filters} filters
 * @param {(node: number, first: number, last: number, each: number) => void} visit
 */
function forEachRow({rows}, {metric, threads}, visit) {
  for (let i = 0, node = 0; i < rows.length; i += 6) {
    node += rows[i];
    if (threads && !threads[rows[i + 1]]) continue;
    const each = rows[i + 5] * metric.scales[rows[i + 2]];
    if (each > 0) visit(node, rows[i + 3], rows[i + 3] + rows[i + 4] - 1, each);
  }
}

/**
 * @param {Profile} profile
 * @param {Filters} filters
 * @returns {Tally} By node.
 */
export function tallyNodes(profile, filters) {
  const self = new Float64Array(profile.size);
  const [from, to] = filters.range ?? [0, Infinity];
  forEachRow(profile, filters, (node, first, last, each) => {
    self[node] += each * Math.max(0, Math.min(last, to) - Math.max(first, from) + 1);
  });
  const total = self.slice();
  for (let node = profile.size - 1; node > 0; node--) total[profile.parent[node]] += total[node];
  return {self, total};
}

/**
 * @param {Profile} profile
 * @param {Tally} nodes
 * @returns {Tally} By name. A recursive stack counts once.
 */
export function tallyFunctions(profile, nodes) {
  const count = profile.about.names.length;
  const self = new Float64Array(count);
  const total = new Float64Array(count);
  const countedUntil = new Uint32Array(count);
  for (let node = 1; node < profile.size; node++) {
    const owner = profile.functionNode(node);
    if (!isCode(profile.role[owner])) continue;
    const name = profile.name[owner];
    self[name] += nodes.self[node];
    if (node < countedUntil[name]) continue;
    total[name] += nodes.total[node];
    countedUntil[name] = profile.end[node];
  }
  return {self, total};
}

/**
 * @param {Profile} profile
 * @param {Filters} filters Their range is left aside.
 * @param {Uint8Array | null} nodes Those that count, or null for all.
 * @returns {Float64Array} By bucket.
 */
export function tallyBuckets(profile, filters, nodes) {
  const sums = new Float64Array(profile.about.buckets.count);
  forEachRow(profile, filters, (node, first, last, each) => {
    if (nodes && !nodes[node]) return;
    for (let bucket = first; bucket <= last; bucket++) sums[bucket] += each;
  });
  return sums;
}

/**
 * @param {Profile} profile
 * @param {Metric} metric
 * @returns {Float64Array} By thread.
 */
export function tallyThreads({rows, about}, metric) {
  const sums = new Float64Array(about.threads.length);
  for (let i = 0; i < rows.length; i += 6) {
    sums[rows[i + 1]] += rows[i + 5] * rows[i + 4] * metric.scales[rows[i + 2]];
  }
  return sums;
}
