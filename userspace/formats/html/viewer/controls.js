// Connects the mouse, the buttons and the keys to the viewer.

import {pathTo} from './boxes.js';
import {showTooltip} from './details.js';
import {byId, element, part} from './dom.js';
import {isDark, setDark} from './palette.js';

/** @import {Viewer} from './viewer.js' */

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
    graph.zoomTo(box);
    hover(event);
  };
  part('graph').addEventListener('scroll', hideTooltip);
}

function hideTooltip() {
  part('tooltip').hidden = true;
}

/** @param {Viewer} viewer */
export function connectButtons(viewer) {
  const {graph, profile: {about: {metrics}}} = viewer;
  const buttons = metrics.map((metric) => {
    const button = element('button', metric.name);
    button.ariaPressed = String(metric === viewer.metric);
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      viewer.setMetric(metric);
    };
    return button;
  });
  part('metrics').replaceChildren(...buttons);
  part('metrics').hidden = metrics.length < 2;

  const search = byId('search', HTMLInputElement);
  search.oninput = () => viewer.setQuery(search.value);
  part('invert').onclick = () => viewer.setInverted(!viewer.inverted);
  part('reset').onclick = () => graph.zoomTo(graph.layout.tree.root);
  part('show-help').onclick = () => byId('help', HTMLDialogElement).showModal();
  part('show-functions').onclick = () => {
    part('functions').hidden = !part('functions').hidden;
    part('show-functions').ariaPressed = String(!part('functions').hidden);
  };
  part('theme').onclick = () => {
    setDark(!isDark());
    viewer.repaint();
  };
}

/**
 * Goes through the matches that are drawn, widest first.
 * @param {Viewer} viewer
 * @param {number} step
 */
function selectMatch(viewer, step) {
  const {graph} = viewer;
  const matches = graph.layout.rows.flat()
      .filter((box) => viewer.matches(box))
      .sort((a, b) => b.total - a.total);
  const place = matches.findIndex((box) => box === graph.selected);
  const next = matches.at((place < 0 && step < 0 ? -1 : place + step) % matches.length);
  if (next) graph.select(next);
}

/** @param {Viewer} viewer */
function copyStack({graph, profile}) {
  const path = pathTo(graph.selected ?? graph.hovered ?? graph.layout.focus).slice(1);
  if (graph.layout.tree.inverted) path.reverse();
  const text = path.map((box) => profile.about.names[box.name]).join('\n');
  navigator.clipboard?.writeText(text).then(() => {
    part('status').textContent = `Copied ${path.length} frames`;
  });
}

/** @param {Viewer} viewer */
function undoOneNarrowing(viewer) {
  if (viewer.graph.layout.focus.parent) {
    part('reset').click();
  } else if (viewer.query) {
    viewer.setQuery('');
  } else {
    viewer.strip.setRange(null);
  }
}

/** @param {Viewer} viewer */
export function connectKeys(viewer) {
  const {graph} = viewer;
  const search = byId('search', HTMLInputElement);
  /** @param {KeyboardEvent} event */
  const move = ({key}) => {
    part('graph').focus();
    const {layout, selected} = graph;
    graph.select(selected ? layout.neighbourOf(selected, key) : layout.focus);
  };
  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const onPage = {
    'ArrowLeft': move, 'ArrowRight': move, 'ArrowUp': move, 'ArrowDown': move,
    'Enter': () => graph.zoomTo(graph.selected ?? graph.layout.focus),
    'Backspace': () => graph.zoomTo(graph.layout.focus.parent ?? graph.layout.focus),
    'Escape': () => undoOneNarrowing(viewer),
    '/': () => {
      search.focus();
      search.select();
    },
    '?': () => part('show-help').click(),
    'c': () => copyStack(viewer),
    'f': () => part('show-functions').click(),
    'i': () => part('invert').click(),
    'n': ({shiftKey}) => selectMatch(viewer, shiftKey ? -1 : 1),
    't': () => part('theme').click(),
  };
  /** @type {typeof onPage} */
  const inSearch = {
    'Enter': (event) => {
      part('graph').focus();
      onPage.n(event);
    },
    'Escape': () => {
      viewer.setQuery('');
      part('graph').focus();
    },
  };
  document.onkeydown = (event) => {
    const {target} = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    let action = (target === search ? inSearch : onPage)[key];
    if (event.ctrlKey || event.metaKey || event.altKey) {
      // The browser's own search cannot see into a canvas.
      if (key !== 'f' || event.altKey) return;
      action = onPage['/'];
    }
    const isTheControls = target instanceof HTMLSelectElement ||
        (target instanceof HTMLButtonElement && key === 'Enter');
    if (!action || isTheControls || byId('help', HTMLDialogElement).open) return;
    event.preventDefault();
    hideTooltip();
    action(event);
  };
}
