// Connects the mouse and the buttons to the viewer.

import {hideTooltip, showTooltip} from './details.js';
import {byId, element, part} from './dom.js';
import {fitName} from './labels.js';
import {showWholeGraph, zoomTo} from './moves.js';
import {isDark, setDark} from './palette.js';

/** @import {Viewer} from './viewer.js' */

const BUTTON_NAME_LETTERS = 28;

/** @param {Viewer} viewer */
export function connectPointer(viewer) {
  const {graph} = viewer;
  const canvas = part('flames');
  /** @param {MouseEvent} event */
  const hover = (event) => {
    const box = event.type === 'mouseleave' ? null : graph.boxUnder(event);
    graph.hover(box);
    canvas.style.cursor = box ? 'pointer' : '';
    showTooltip(viewer, box, event);
  };
  canvas.onmousemove = canvas.onmouseleave = hover;
  canvas.onclick = (event) => {
    const box = graph.boxUnder(event);
    if (!box) return;
    graph.selected = null;
    zoomTo(viewer, box);
    hover(event);
  };
  part('graph').addEventListener('scroll', hideTooltip);
}

/** @param {Viewer} viewer */
export function connectButtons(viewer) {
  const {metrics} = viewer.profile.about;
  part('metrics').replaceChildren(...metrics.map(({name}) =>
    Object.assign(element('button', name), {onclick: () => viewer.change({metric: name})})));
  part('metrics').hidden = metrics.length < 2;

  part('invert').onclick = () =>
    viewer.change({inverted: viewer.state.inverted ? '' : '1', zoom: ''});
  part('reset').onclick = () => viewer.change({zoom: '', function: ''});
  part('whole-graph').onclick = () => showWholeGraph(viewer);
  part('show-help').onclick = () => byId('help', HTMLDialogElement).showModal();
  part('show-functions').onclick = () => {
    part('functions').hidden = !part('functions').hidden;
    part('show-functions').ariaPressed = String(!part('functions').hidden);
  };
  part('theme').onclick = () => {
    setDark(!isDark());
    viewer.repaint();
  };
  showButtons(viewer);
}

/** @param {Viewer} viewer */
export function showButtons({state, metric, graph: {layout: {tree}}}) {
  for (const button of part('metrics').querySelectorAll('button')) {
    button.ariaPressed = String(button.textContent === metric.name);
  }
  part('invert').ariaPressed = String(tree.inverted);
  byId('reset', HTMLButtonElement).disabled = !state.zoom;
  part('whole-graph').hidden = !tree.isOfFunction;
  part('whole-graph').textContent = `✕ ${tree.inverted ? 'Callers' : 'Callees'} of ` +
      fitName(tree.textOf(tree.root), BUTTON_NAME_LETTERS);
}
