// The table of the heaviest functions; in a comparison, of the most changed.

import {element, part} from './dom.js';
import {fitName} from './labels.js';
import {tallyFunctions} from './tally.js';
import {formatDifference, formatShare} from './text.js';

/** @import {BoxTree} from './boxes.js' */
/** @import {Judge} from './change.js' */

const FUNCTIONS_LISTED = 100;
const NAME_LETTERS = 29;
const FEWEST_NAME_LETTERS = 12;

export class FunctionList {
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();

  /** @param {(name: string) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
  }

  /**
   * @param {BoxTree} tree
   * @param {Judge | null} judge
   */
  fill({profile, shown, other, root}, judge) {
    const ours = tallyFunctions(profile, shown);
    const theirs = judge ? tallyFunctions(profile, other) : ours;
    const weights = ours.self.map((self, name) => {
      if (!judge) return self / root.total;
      const {before, after} = judge(self, theirs.self[name]);
      return Math.abs(after - before);
    });
    const listed = [...weights.keys()]
        .filter((name) => ours.total[name] > 0 || theirs.total[name] > 0)
        .sort((a, b) => weights[b] - weights[a] || ours.total[b] - ours.total[a])
        .slice(0, FUNCTIONS_LISTED);

    /** @type {(name: number, column: 'self' | 'total') => HTMLElement} */
    const cell = (name, column) => {
      if (!judge) return element('td', formatShare(ours[column][name] / root.total));
      const change = judge(ours[column][name], theirs[column][name]);
      return Object.assign(element('td', formatDifference(change)), {className: change.verdict});
    };
    this.#rows = new Map(listed.map((name) => {
      const text = profile.distinctName(name);
      const {length} = profile.about.names[name];
      const module = text.slice(length);
      const room = Math.max(NAME_LETTERS - module.length, FEWEST_NAME_LETTERS);
      const label = element('td', fitName(text.slice(0, length), room) + module);
      const row = element('tr', cell(name, 'self'), cell(name, 'total'), label);
      row.title = text;
      row.style.setProperty('--bar', formatShare(weights[name] / weights[listed[0]]));
      row.onclick = () => this.onPick(text);
      return [name, row];
    }));
    part('function-rows').replaceChildren(...this.#rows.values());
  }

  /** @param {boolean[]} matches By name. */
  mark(matches) {
    for (const [name, row] of this.#rows) row.classList.toggle('matches', Boolean(matches[name]));
  }
}
