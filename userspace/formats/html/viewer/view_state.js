// All that the reader has chosen, and how the page's address spells it. Choices
// go by name, not by number, so an address still fits a page that is made anew.

/** @import {About} from './profile.js' */

/**
 * @typedef {object} ViewState Each choice is '' until it is made.
 * @property {string} metric
 * @property {string} label "key=value"
 * @property {string} process A name, or "name (pid)".
 * @property {string} thread "name (tid)", or a name if it has no ID.
 * @property {string} range "0.5-2", in seconds.
 * @property {string} root The function that the graph starts from.
 * @property {string} inverted "1" if the graph goes from callees to callers.
 * @property {string} zoom See zoom_path.js.
 * @property {string} search
 * @property {string} syntax "text" or "regex". Otherwise the search is guessed to be one.
 * @property {string} function The one whose callers, callees and lines are listed.
 * @property {string} sort "self" or "total".
 *
 * @typedef {object} Steering How the parts of the page change its state.
 * @property {(choices: Partial<ViewState>, gesture?: object) => void} change Makes a step that
 *     Back undoes. Changes in a row with the same `gesture`, such as typing, are one step.
 * @property {(choices: Partial<ViewState>) => void} preview Leaves the step to the next change.
 *
 * @typedef {[number, number]} BucketRange First and last.
 */

/**
 * @param {string} fragment What follows the '#' of an address.
 * @returns {ViewState}
 */
export function parseState(fragment) {
  const given = new URLSearchParams(fragment);
  const state = {
    metric: '', label: '', process: '', thread: '', range: '', root: '', inverted: '',
    search: '', syntax: '', function: '', sort: '', zoom: '',
  };
  for (const key of /** @type {(keyof ViewState)[]} */ (Object.keys(state))) {
    state[key] = given.get(key) ?? '';
  }
  return state;
}

/** @param {ViewState} state */
export function spellState(state) {
  return String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
}

/**
 * @param {string} text
 * @param {About['buckets']} buckets
 * @returns {BucketRange | null} Null unless some bucket lies in it.
 */
export function parseRange(text, {start, width, count}) {
  const [from, to] = text.split('-')
      .map((seconds) => Math.round((parseFloat(seconds) * 1e9 - start) / width));
  const [first, last] = [Math.max(0, from), Math.min(count, to) - 1];
  return first <= last ? [first, last] : null;
}

/**
 * @param {BucketRange} range
 * @param {About['buckets']} buckets
 */
export function spellRange([first, last], {start, width}) {
  return [first, last + 1].map((bucket) => (start + bucket * width) / 1e9).join('-');
}
