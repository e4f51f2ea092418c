// What the page says about a frame: the tooltip, the status line and the legend.

import {element, part} from './dom.js';
import {labelOfRole} from './palette.js';
import {Role, isCode} from './profile.js';
import {formatAmount, formatDifference, formatShare} from './text.js';

/** @import {Box} from './boxes.js' */
/** @import {Viewer} from './viewer.js' */

const TOOLTIP_OFFSET = 14;

/**
 * @param {Viewer} viewer
 * @param {Box} box
 * @returns {[string, string][]}
 */
function figuresOf({graph, metric, judge}, box) {
  const {focus, tree} = graph.layout;
  /** @param {number} amount */
  const withShare = (amount) =>
    `${formatAmount(amount, metric)} (${formatShare(amount / tree.root.total)})`;
  /** @type {[string, string][]} */
  const figures = [['Total', withShare(box.total)]];
  if (box.self > 0 && !tree.inverted) figures.push(['Self', withShare(box.self)]);
  if (focus.parent && box.depth > focus.depth) {
    figures.push(['Of the zoom', formatShare(box.total / focus.total)]);
  }
  if (judge) {
    const change = judge(box.total, box.other);
    const verdict = change.verdict === 'noise' ? 'within noise' : change.verdict;
    figures.push(['Before', formatShare(change.before)], ['After', formatShare(change.after)],
        ['Change', `${formatDifference(change)}, ${verdict}`]);
  }
  return figures;
}

/**
 * @param {Viewer} viewer
 * @param {Box | null} box
 * @param {{clientX: number, clientY: number}} pointer
 */
export function showTooltip(viewer, box, {clientX, clientY}) {
  const tooltip = part('tooltip');
  tooltip.hidden = !box;
  if (!box) return;
  const {names, modules, nameModules, sources} = viewer.profile.about;
  const file = sources?.[box.name] ?? modules[nameModules[box.name]];
  const place = [labelOfRole(box.role), isCode(box.role) && file];
  const figures = figuresOf(viewer, box)
      .flatMap(([label, value]) => [element('dt', label), element('dd', value)]);
  tooltip.replaceChildren(
      element('h2', names[box.name]),
      element('p', box.parent ? place.filter(Boolean).join(' · ') : ''),
      element('dl', ...figures));
  const x = Math.min(clientX + TOOLTIP_OFFSET, innerWidth - tooltip.offsetWidth - TOOLTIP_OFFSET);
  const below = clientY + TOOLTIP_OFFSET;
  const fitsBelow = below + tooltip.offsetHeight < innerHeight;
  const y = fitsBelow ? below : clientY - TOOLTIP_OFFSET - tooltip.offsetHeight;
  tooltip.style.transform = `translate(${Math.max(0, x)}px, ${Math.max(0, y)}px)`;
}

/** @param {Viewer} viewer */
export function showStatus(viewer) {
  const box = viewer.graph.selected ?? viewer.graph.layout.focus;
  const figures = figuresOf(viewer, box).map((figure) => figure.join(' '));
  const {names, sources} = viewer.profile.about;
  part('status').textContent =
      [names[box.name], sources?.[box.name], ...figures].filter(Boolean).join(' · ');
}

/** @param {Viewer} viewer */
export function showLegend({profile, palette, judge}) {
  const entries = judge ?
    [['grew', palette.ofChange('grew', 1)], ['shrank', palette.ofChange('shrank', 1)],
      ['within noise', palette.ofChange('noise', 0)]] :
    Object.values(Role).filter((role) => profile.role.includes(role, 1))
        .map((role) => [labelOfRole(role), palette.ofRole(role)]);
  part('legend').replaceChildren(...entries.map(([label, color]) => {
    const entry = element('li', label);
    entry.style.setProperty('--swatch', color);
    return entry;
  }));
}
