// The panel about one function: its callers, its callees and its hottest lines.
// It covers all calls of the function, whatever the zoom.

import {BoxTree} from './boxes.js';
import {byId, element, part} from './dom.js';
import {graphFunction, pickFunction} from './moves.js';
import {Role, isCode, isWaitState} from './profile.js';
import {TableRows, changeCell, functionRow, nameCell} from './table_rows.js';
import {tallyFunctions, tallyLines, tallyNodes} from './tally.js';
import {formatDifference, formatFigure, formatPart, formatShare} from './text.js';

/** @import {Box} from './boxes.js' */
/** @import {Viewer} from './viewer.js' */

const ROWS_IN_PANEL = 100;
const PANEL_NAME_LETTERS = 34;
/** Any less is an error of rounding. */
const LEAST_OWN_SHARE = 1e-12;

/** @param {string} text */
function noteRow(text) {
  return element('tr', Object.assign(element('td', text), {colSpan: 4}));
}

/**
 * What a function's outermost calls spent outside their callees, if anything.
 * @param {Box} root
 * @param {Box[]} callees
 * @returns {Box[]}
 */
function ownPart(root, callees) {
  const [total, other] = /** @type {const} */ (['total', 'other']).map((side) => {
    const rest = callees.reduce((left, callee) => left - callee[side], root[side]);
    return rest > root[side] * LEAST_OWN_SHARE ? rest : 0;
  });
  return total + other > 0 ? [{...root, name: -1, role: Role.task, total, other}] : [];
}

/** One of the panel's three tables. */
class PanelTable {
  /**
   * @param {string} id
   * @param {Viewer} viewer
   */
  constructor(id, viewer) {
    this.table = byId(id, HTMLTableElement);
    this.rows = new TableRows(this.table.tBodies[0], (name) => pickFunction(viewer, name));
  }

  /**
   * @template Item
   * @param {string[]} headings
   * @param {Item[]} items
   * @param {(item: Item) => HTMLElement} rowOf
   * @param {string} note To go first, unless it is empty.
   */
  fill(headings, items, rowOf, note) {
    this.table.tHead?.replaceChildren(
        element('tr', ...headings.map((heading) => element('th', heading))));
    const rows = items.slice(0, ROWS_IN_PANEL).map(rowOf);
    if (items.length > rows.length) rows.push(noteRow(`and ${items.length - rows.length} more`));
    this.rows.replace(note ? [noteRow(note), ...rows] : rows);
    this.table.parentElement?.scrollTo(0, 0);
  }
}

export class FunctionPanel {
  #name = -1;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.callers = new PanelTable('callers', viewer);
    this.callees = new PanelTable('callees', viewer);
    this.lines = new PanelTable('lines', viewer);
    part('graph-callers').onclick = () => graphFunction(viewer, this.#name, true);
    part('graph-callees').onclick = () => graphFunction(viewer, this.#name, false);
    part('close-function').onclick = () => viewer.change({function: ''});
  }

  /** @param {BoxTree} tree The graph's, for its samples. */
  show({shown, other}) {
    const {profile, state} = this.viewer;
    const name = this.#name = profile.findName(state.function);
    part('function').hidden = name < 0;
    if (name < 0) return;
    const [callers, callees] = [true, false]
        .map((inverted) => new BoxTree(profile, shown, other, {root: name, inverted}));
    this.#showHeading(callees);
    this.#showBranches(this.callers, 'Callers', callers);
    this.#showBranches(this.callees, 'Callees', callees);
    this.#showLines(callees.root.total);
  }

  get #amountHeading() {
    const {unit} = this.viewer.metric;
    return unit === 'microseconds' ? 'Time' : unit[0].toUpperCase() + unit.slice(1);
  }

  /** @param {BoxTree} tree */
  #showHeading({root, whole, shown}) {
    const {profile, metric, judge} = this.viewer;
    part('function-name').textContent = part('function-name').title =
        profile.about.names[this.#name];
    const change = judge?.compare(root.total, root.other);
    part('function-figures').textContent = [
      profile.placeOf(this.#name),
      `Total ${formatPart(root.total, whole, metric)}`,
      `Self ${formatPart(tallyFunctions(profile, shown).self[this.#name], whole, metric)}`,
      change && `Change ${formatDifference(change)}`,
      change?.mark,
    ].filter(Boolean).join(' · ');
  }

  /**
   * @param {PanelTable} table
   * @param {string} heading
   * @param {BoxTree} tree
   */
  #showBranches(table, heading, tree) {
    const {profile, metric, judge} = this.viewer;
    const branches = tree.branchesOf(tree.root).filter(({role}) => !isWaitState(role))
        .sort((a, b) => a.name - b.name);
    if (!tree.inverted) branches.push(...ownPart(tree.root, branches));
    branches.sort((a, b) => b.total - a.total || b.other - a.other);
    const headings = ['Share', judge ? 'Change' : 'Of all', this.#amountHeading, heading];
    table.fill(headings, branches, ({name, role, total, other}) => {
      const share = total / tree.root.total;
      const change = judge?.compare(total, other);
      const cells = [
        element('td', formatShare(share)),
        change ? changeCell(change) : element('td', formatShare(total / tree.whole)),
        element('td', formatFigure(total, metric)),
        nameCell(name < 0 ? '[self]' : profile.distinctName(name), PANEL_NAME_LETTERS, share,
            change),
      ];
      return isCode(role) ? functionRow(name, ...cells) : element('tr', ...cells);
    }, branches.length === 0 ? 'None.' : '');
  }

  /** @param {number} shownTotal The function's, under the filters. */
  #showLines(shownTotal) {
    const {profile, metric, judge, filters} = this.viewer;
    const lines = tallyLines(profile, this.#name, metric);
    let [whole, note] = [shownTotal, ''];
    if (lines.length === 0) {
      note = judge ? 'A comparison has no source lines.' : 'No source line is known.';
    } else if (filters.threads || filters.range) {
      const unfiltered = tallyNodes(profile, {metric, threads: null, range: null});
      whole = tallyFunctions(profile, unfiltered).total[this.#name];
      note = 'Lines cover all threads and the whole recording.';
    }
    const headings = ['Share', 'Self', this.#amountHeading, 'Hottest lines'];
    this.lines.fill(headings, lines, ({file, line, self, total}) => {
      const text = file ? `${file}:${line}` : `line ${line}`;
      const place = nameCell(text.slice(text.lastIndexOf('/') + 1), Infinity, total / whole);
      place.title = text;
      return element('tr', element('td', formatShare(total / whole)),
          element('td', formatShare(self / whole)), element('td', formatFigure(total, metric)),
          place);
    }, note);
  }
}
