// The keys that work anywhere on the page.

import {pathTo} from './boxes.js';
import {hideTooltip} from './details.js';
import {byId, part} from './dom.js';
import {graphFunction, selectMatch, undoOneNarrowing, zoomTo} from './moves.js';
import {isCode} from './profile.js';
import {functionAt} from './table_rows.js';

/** @import {Viewer} from './viewer.js' */

/** @param {Viewer} viewer */
function copyStack({graph}) {
  const {tree, focus} = graph.layout;
  const path = pathTo(graph.selected ?? graph.hovered ?? focus)
      .slice(tree.isOfFunction ? 0 : 1).filter((box) => !box.parts);
  if (tree.inverted) path.reverse();
  navigator.clipboard?.writeText(path.map((box) => tree.textOf(box)).join('\n')).then(() => {
    part('status').textContent = `Copied ${path.length} frames`;
  });
}

/**
 * Graphs the function that the keyboard is on, or else that of the panel.
 * @param {Viewer} viewer
 * @param {boolean} callers
 */
function graphCurrentFunction(viewer, callers) {
  const {graph, profile, state} = viewer;
  const box = graph.selected ?? graph.hovered;
  const name = [
    functionAt(document.activeElement),
    box && isCode(box.role) ? box.name : -1,
    profile.findName(state.function),
  ].find((candidate) => candidate >= 0);
  if (name !== undefined) graphFunction(viewer, name, callers);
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
    'Enter': () => zoomTo(viewer, graph.selected ?? graph.layout.focus),
    'Backspace': () => zoomTo(viewer, graph.layout.focus.parent ?? graph.layout.focus),
    'Escape': () => undoOneNarrowing(viewer),
    '/': () => {
      search.focus();
      search.select();
    },
    '?': () => part('show-help').click(),
    'c': () => copyStack(viewer),
    'd': () => graphCurrentFunction(viewer, false),
    'f': () => part('show-functions').click(),
    'i': () => part('invert').click(),
    'n': ({shiftKey}) => selectMatch(viewer, shiftKey ? -1 : 1),
    't': () => part('theme').click(),
    'u': () => graphCurrentFunction(viewer, true),
  };
  /** @type {typeof onPage} */
  const inSearch = {
    'Enter': (event) => {
      part('graph').focus();
      onPage.n(event);
    },
    'Escape': () => {
      viewer.change({search: '', syntax: ''});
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
