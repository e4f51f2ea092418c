// The table of the heaviest functions in the zoom; in a comparison, of the most changed.

import {element, part, styled} from './dom.js';
import {pickFunction} from './moves.js';
import {isWholeName} from './search.js';
import {TableRows, changeCell, functionRow, nameCell} from './table_rows.js';
import {tallyFunctions} from './tally.js';
import {formatAmount, formatShare} from './text.js';

/** @import {Tally} from './tally.js' */
/** @import {Viewer} from './viewer.js' */

const FUNCTIONS_AT_A_TIME = 100;
const NAME_LETTERS = 29;
const SORT_COLUMNS = /** @type {const} */ (['self', 'total']);

export class FunctionList {
  #length = FUNCTIONS_AT_A_TIME;
  /** By name, within the zoom. @type {Tally} */
  #ours = {self: new Float64Array(), total: new Float64Array()};
  /** The same of the other profile of a comparison. */
  #theirs = this.#ours;
  /** By name, zoom or not. @type {[Tally, Tally] | null} */
  #everywhere = null;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.rows = new TableRows(part('function-rows'), (name) => pickFunction(viewer, name));
    const hasModules = viewer.profile.about.modules.some(Boolean);
    part('functions').classList.toggle('without-modules', !hasModules);
    for (const column of SORT_COLUMNS) {
      part(`sort-${column}`).onclick = () =>
        viewer.change({sort: viewer.state.sort === column ? '' : column});
    }
    part('more-functions').onclick = () => {
      this.#length *= 2;
      this.list();
    };
  }

  /** After a change of the samples or of the zoom. */
  retally() {
    const {profile, judge, metric, graph: {layout: {tree, focus}}} = this.viewer;
    this.#ours = tallyFunctions(profile, tree.within(focus, tree.shown));
    this.#theirs = judge ? tallyFunctions(profile, tree.within(focus, tree.other)) : this.#ours;
    this.#everywhere =
        judge && [tallyFunctions(profile, tree.shown), tallyFunctions(profile, tree.other)];
    this.#length = FUNCTIONS_AT_A_TIME;
    const isPart = focus.parent || tree.isOfFunction;
    const scale = judge?.comparison.absolute ? 'as parts of the earlier total' : 'in share';
    part('function-scope').textContent = judge ?
      `${isPart ? 'In the zoom: changes' : 'Changes'} ${scale}` :
      `Shares of ${isPart ? 'the zoom' : 'all'}: ${formatAmount(focus.total, metric)}`;
    part('functions').scrollTop = 0;
  }

  list() {
    const {profile, state, search: {matches}, judge} = this.viewer;
    const [self, total] = SORT_COLUMNS.map((column) => this.#sizesIn(column));
    const sort = SORT_COLUMNS.find((column) => column === state.sort) ?? (judge ? null : 'self');
    const weights = sort ? {self, total}[sort] :
      self.map((size, name) => Math.max(size, total[name]));
    // What is searched for comes first, unless it was picked from this table.
    const leads = !isWholeName(state.search) && matches?.names || new Uint8Array(weights.length);
    const ranked = [...weights.keys()]
        .filter((name) => this.#ours.total[name] > 0 || this.#theirs.total[name] > 0)
        .sort((a, b) => leads[b] - leads[a] || weights[b] - weights[a] ||
            self[b] - self[a] || total[b] - total[a]);
    const picked = profile.findName(state.function);
    const listed = ranked.filter((name, place) => place < this.#length || name === picked ||
        (isWholeName(state.search) && matches?.names[name]));
    const heaviest = weights.reduce((most, weight) => Math.max(most, weight), 0);
    this.rows.replace(listed.map((name) => {
      const row = this.#rowOf(name, weights[name] / heaviest);
      row.classList.toggle('matches', Boolean(matches?.names[name]));
      if (name === picked) row.ariaCurrent = 'true';
      return row;
    }));

    for (const column of SORT_COLUMNS) {
      const heading = /** @type {HTMLElement} */ (part(`sort-${column}`).parentElement);
      heading.ariaSort = column === sort ? 'descending' : null;
    }
    const unlisted = ranked.length - listed.length;
    part('more-functions').hidden = unlisted === 0;
    part('more-functions').textContent = `Show more (${unlisted.toLocaleString('en-US')} left)`;
  }

  /**
   * By name: the amount, or in a comparison the size of its change.
   * @param {keyof Tally} column
   */
  #sizesIn(column) {
    const {judge} = this.viewer;
    if (!judge) return this.#ours[column];
    return this.#ours[column].map((amount, name) =>
      judge.sizeOfChange(amount, this.#theirs[column][name]));
  }

  /**
   * @param {number} name
   * @param {number} bar From 0 to 1.
   */
  #rowOf(name, bar) {
    const {profile, judge, graph: {layout: {focus}}} = this.viewer;
    const figures = SORT_COLUMNS.map((column) => judge ?
      changeCell(judge.compare(this.#ours[column][name], this.#theirs[column][name])) :
      element('td', formatShare(this.#ours[column][name] / focus.total)));
    const module = styled('td', 'module', profile.moduleOf(name));
    module.title = profile.placeOf(name);
    const [ours, theirs] = this.#everywhere ?? [];
    const change = ours && theirs && judge?.compare(ours.total[name], theirs.total[name]);
    return functionRow(name, ...figures, module,
        nameCell(profile.about.names[name], NAME_LETTERS, bar, change));
  }
}
