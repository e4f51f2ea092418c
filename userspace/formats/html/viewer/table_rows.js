// Rows of functions, as every table has them: they can be clicked, and the arrow
// keys move between them. Each table is one stop for Tab.

import {element, styled} from './dom.js';
import {fitName} from './labels.js';
import {formatDifference, formatShare} from './text.js';

/** @import {Change} from './change.js' */

const ROWS_IN_PAGE = 10;

/** @param {Change} change */
export const changeCell = (change) => styled('td', change.verdict, formatDifference(change));

/**
 * @param {string} name
 * @param {number} room In letters.
 * @param {number} bar The part of the cell to shade, from 0 to 1.
 * @param {Change} [change] For its mark, which is grey if it may be chance.
 */
export function nameCell(name, room, bar, change) {
  const mark = change?.mark;
  const cell = element('td', fitName(name, mark ? room - mark.length - 2 : room));
  if (mark) cell.prepend(styled('span', `mark ${change.verdict}`, mark), ' ');
  cell.title = name;
  cell.style.setProperty('--bar', formatShare(bar));
  return cell;
}

/**
 * @param {number} name
 * @param {...HTMLElement} cells
 */
export function functionRow(name, ...cells) {
  const row = element('tr', ...cells);
  row.dataset.name = String(name);
  row.tabIndex = -1;
  return row;
}

/**
 * @param {EventTarget | null} target
 * @returns {number} The function whose row that is in, or -1.
 */
export function functionAt(target) {
  return Number(target instanceof Element ? target.closest('tr')?.dataset.name ?? -1 : -1);
}

export class TableRows {
  /** @type {HTMLElement[]} */
  #rows = [];

  /**
   * @param {HTMLElement} body
   * @param {(name: number) => void} onPick
   */
  constructor(body, onPick) {
    this.body = body;
    this.onPick = onPick;
    body.onclick = ({target}) => {
      if (functionAt(target) >= 0) onPick(functionAt(target));
    };
    body.onkeydown = (event) => this.#press(event);
    body.addEventListener('focusin', ({target}) => {
      for (const row of this.#rows) row.tabIndex = row === target ? 0 : -1;
    });
  }

  /**
   * The keyboard stays on its function, or else goes to the first.
   * @param {HTMLElement[]} rows
   */
  replace(rows) {
    const hasFocus = this.body.contains(document.activeElement);
    const name = functionAt(this.#rows.find((row) => row.tabIndex === 0) ?? null);
    this.body.replaceChildren(...rows);
    this.#rows = rows.filter((row) => functionAt(row) >= 0);
    const stop = this.rowOf(name) ?? this.#rows[0];
    if (!stop) return;
    stop.tabIndex = 0;
    if (hasFocus) stop.focus();
  }

  /** @param {number} name */
  rowOf(name) {
    return this.#rows.find((row) => functionAt(row) === name);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, number>} */
    const steps = {
      ArrowUp: -1, ArrowDown: 1, PageUp: -ROWS_IN_PAGE, PageDown: ROWS_IN_PAGE,
      Home: -Infinity, End: Infinity,
    };
    if (event.key in steps) {
      const place = this.#rows.findIndex((row) => row === event.target) + steps[event.key];
      this.#rows[Math.max(0, Math.min(this.#rows.length - 1, place))].focus();
    } else if (event.key === 'Enter' || event.key === ' ') {
      this.onPick(functionAt(event.target));
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}
