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
 * @param {(node: number, first: number, last: number, each: number,
 *     thread: number) => void} visit
 */
function forEachRow({rows}, {metric, threads}, visit) {
  for (let i = 0, node = 0; i < rows.length; i += 6) {
    node += rows[i];
    if (threads && !threads[rows[i + 1]]) continue;
    const each = rows[i + 5] * metric.scales[rows[i + 2]];
    if (each > 0) visit(node, rows[i + 3], rows[i + 3] + rows[i + 4] - 1, each, rows[i + 1]);
  }
}

/**
 * How many of the buckets from `first` to `last` lie in the range.
 * @param {Filters} filters
 * @param {number} first
 * @param {number} last
 */
function bucketsInRange({range}, first, last) {
  if (!range) return last - first + 1;
  return Math.max(0, Math.min(last, range[1]) - Math.max(first, range[0]) + 1);
}

/**
 * @param {Profile} profile
 * @param {Float64Array} self By node.
 * @returns {Tally}
 */
export function withTotals(profile, self) {
  const total = self.slice();
  for (let node = profile.size - 1; node > 0; node--) total[profile.parent[node]] += total[node];
  return {self, total};
}

/**
 * @param {Profile} profile
 * @param {Filters} filters
 * @returns {Tally} By node.
 */
export function tallyNodes(profile, filters) {
  const self = new Float64Array(profile.size);
  forEachRow(profile, filters, (node, first, last, each) => {
    self[node] += each * bucketsInRange(filters, first, last);
  });
  return withTotals(profile, self);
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
    if (nodes.total[node] === 0 || !isCode(profile.role[owner])) continue;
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
 * @param {Filters} filters Their threads are left aside.
 * @returns {Float64Array} By thread.
 */
export function tallyThreads(profile, filters) {
  const sums = new Float64Array(profile.about.threads.length);
  forEachRow(profile, {...filters, threads: null}, (_, first, last, each, thread) => {
    sums[thread] += each * bucketsInRange(filters, first, last);
  });
  return sums;
}

/**
 * @param {Profile} profile
 * @param {number} name
 * @param {Metric} metric
 * @returns {{file: string, line: number, self: number, total: number}[]} That
 *     function's source lines over all threads and times, heaviest first.
 */
export function tallyLines({lines, about}, name, metric) {
  const sums = new Map();
  for (let i = 0, owner = 0; i < lines.length && owner <= name; i += 6) {
    owner += lines[i];
    if (owner !== name) continue;
    const [file, line, series, self, total] = lines.slice(i + 1, i + 6);
    const key = `${file}:${line}`;
    const sum = sums.get(key) ?? {file: about.files[file], line, self: 0, total: 0};
    sum.self += self * metric.scales[series];
    sum.total += total * metric.scales[series];
    if (sum.total > 0) sums.set(key, sum);
  }
  return [...sums.values()].sort((a, b) => b.total - a.total);
}
