// What the page says about its frames: the tooltip, the status line, the legend, and notices.

import {element, part} from './dom.js';
import {labelOfRole} from './palette.js';
import {Role, isCode} from './profile.js';
import {formatAmount, formatDifference, formatPart, formatShare} from './text.js';

/** @import {Box} from './boxes.js' */
/** @import {Change} from './change.js' */
/** @import {Viewer} from './viewer.js' */

const TOOLTIP_OFFSET = 14;

/** @param {Change} change */
function describeChange(change) {
  const verdict = change.verdict === 'noise' ? 'within noise' : change.verdict;
  return [formatDifference(change), verdict, change.mark].filter(Boolean).join(', ');
}

/**
 * @param {Viewer} viewer
 * @param {Box} box
 * @returns {[string, string][]}
 */
function figuresOf({graph, metric, judge}, box) {
  const {focus, tree} = graph.layout;
  /** @type {[string, string][]} */
  const figures = [['Total', formatPart(box.total, tree.whole, metric)]];
  if (box.self > 0 && !tree.inverted) {
    figures.push(['Self', formatPart(box.self, tree.whole, metric)]);
  }
  if ((focus.parent || tree.isOfFunction) && box.depth > focus.depth) {
    const label = focus.parent ? 'Of the zoom' : 'Of the function';
    figures.push([label, formatShare(box.total / focus.total)]);
  }
  if (judge) {
    const change = judge.compare(box.total, box.other);
    figures.push(['Before', formatShare(change.before)], ['After', formatShare(change.after)],
        ['Change', describeChange(change)]);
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
  let kind = box.parent ? labelOfRole(box.role) : '';
  if (box.parts) kind = 'Zoom in to see them';
  if (isCode(box.role)) {
    kind = [labelOfRole(box.role), viewer.profile.placeOf(box.name)].filter(Boolean).join(' · ');
  }
  const figures = figuresOf(viewer, box)
      .flatMap(([label, value]) => [element('dt', label), element('dd', value)]);
  tooltip.replaceChildren(
      element('h2', viewer.graph.layout.tree.textOf(box)),
      element('p', kind),
      element('dl', ...figures));
  const x = Math.min(clientX + TOOLTIP_OFFSET, innerWidth - tooltip.offsetWidth - TOOLTIP_OFFSET);
  const below = clientY + TOOLTIP_OFFSET;
  const fitsBelow = below + tooltip.offsetHeight < innerHeight;
  const y = fitsBelow ? below : clientY - TOOLTIP_OFFSET - tooltip.offsetHeight;
  tooltip.style.transform = `translate(${Math.max(0, x)}px, ${Math.max(0, y)}px)`;
}

export function hideTooltip() {
  part('tooltip').hidden = true;
}

/** @param {Viewer} viewer */
export function showStatus(viewer) {
  const box = viewer.graph.selected ?? viewer.graph.layout.focus;
  const figures = figuresOf(viewer, box).map((figure) => figure.join(' '));
  const text = viewer.graph.layout.tree.textOf(box);
  const facts = [
    ...figures,
    isCode(box.role) && viewer.profile.placeOf(box.name),
    !viewer.isZoomReached && 'The frame that was zoomed to has no samples here',
  ].filter(Boolean);
  part('status').replaceChildren(
      Object.assign(element('span', text), {id: 'status-name', title: text}),
      element('span', ` · ${facts.join(' · ')}`));
}

/**
 * Says which choices left the graph with nothing to draw.
 * @param {Viewer} viewer
 */
export function showEmptiness({graph, state, metric, filters}) {
  const {root, isOfFunction} = graph.layout.tree;
  const choices = [
    isOfFunction && `in ${state.root}`,
    filters.threads && `for ${state.thread || state.process || state.label}`,
    filters.range && 'in this time range',
  ].filter(Boolean);
  part('empty').hidden = root.total > 0;
  part('empty').textContent = choices.length === 0 ? 'No samples to show.' :
    `${metric.name}: ${formatAmount(0, metric)} ${choices.join(' ')}.`;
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
