// The field that a query is typed in, and what it says about the matches.

import {byId, part} from './dom.js';
import {formatAmount, formatShare} from './text.js';

/** @import {Viewer} from './viewer.js' */

/** @param {Viewer} viewer */
export function connectSearchBox(viewer) {
  const field = byId('search', HTMLInputElement);
  let typing = {};
  field.onblur = () => typing = {};
  field.oninput = () =>
    viewer.change({search: field.value, syntax: field.value && viewer.state.syntax}, typing);
  part('syntax').onclick = () =>
    viewer.change({syntax: viewer.search.isPattern ? 'text' : 'regex'});
}

/** @param {Viewer} viewer */
export function showSearchBox({state, search, metric, graph}) {
  const field = byId('search', HTMLInputElement);
  if (field.value !== state.search) field.value = state.search;

  const {shown, whole} = graph.layout.tree;
  const amount = search.matches?.amountIn(shown.self);
  const found = amount === undefined ? search.problem :
    `Matched ${formatShare(amount / whole)} · ${formatAmount(amount, metric)}`;
  const matched = part('matched');
  matched.textContent = matched.title = search.isRunning ? 'Searching…' : found;
  matched.ariaBusy = String(search.isRunning);
  matched.classList.toggle('problem', !search.isRunning && search.problem !== '');

  const syntax = part('syntax');
  syntax.hidden = !state.search;
  syntax.ariaPressed = String(search.isPattern);
  syntax.title = search.isPattern ? 'Read as a regular expression. Click to read it as text' :
    'Read as text. Click to read it as a regular expression';
}
