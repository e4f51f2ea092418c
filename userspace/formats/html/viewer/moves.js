// The reader's ways through the graph. Each ends in one change of the view's state.

import {BoxTree} from './boxes.js';
import {findBox} from './find_box.js';
import {isCode} from './profile.js';
import {spellZoom} from './zoom_path.js';

/** @import {Box} from './boxes.js' */
/** @import {ViewState} from './view_state.js' */
/** @import {Viewer} from './viewer.js' */

/** A narrower frame has no room for a name. */
const READABLE_PIXELS = 30;

/**
 * @param {Viewer} viewer
 * @param {Box} box
 */
export function zoomTo(viewer, box) {
  viewer.change({
    zoom: spellZoom(viewer.graph.layout.tree, box),
    function: isCode(box.role) ? viewer.profile.distinctName(box.name) : '',
  });
}

/**
 * Makes the graph that of a function's callers, or of its callees.
 * @param {Viewer} viewer
 * @param {number} name
 * @param {boolean} callers
 */
export function graphFunction(viewer, name, callers) {
  const text = viewer.profile.distinctName(name);
  viewer.change({root: text, function: text, inverted: callers ? '1' : '', zoom: ''});
}

/** @param {Viewer} viewer */
export function showWholeGraph(viewer) {
  viewer.change({root: '', inverted: '', zoom: '', function: ''});
}

/**
 * Those in the zoom, widest first.
 * @param {Viewer} viewer
 * @param {(box: Box) => boolean} isWanted
 */
function drawnBoxes({graph: {layout}}, isWanted) {
  return layout.rows.slice(layout.focus.depth).flat().filter(isWanted)
      .sort((a, b) => b.total - a.total);
}

/**
 * What must change for a frame of a function to be wide enough to read.
 * @param {Viewer} viewer
 * @param {number} name
 * @param {(frame: {name: number, role: number}) => boolean} isWanted
 * @returns {Partial<ViewState>}
 */
function wayToFunction(viewer, name, isWanted) {
  const {profile, graph: {layout}} = viewer;
  const {tree, focus} = layout;
  const [widest] = drawnBoxes(viewer, isWanted);
  if (widest && layout.widthOf(widest) >= READABLE_PIXELS) return {};
  if (isWanted(tree.root)) return {zoom: ''};
  const box = findBox(tree, focus, isWanted) ?? findBox(tree, tree.root, isWanted);
  if (box) return {zoom: spellZoom(tree, box)};
  if (profile.outermostCalls(name).some((node) => tree.shown.total[node] > 0)) {
    return {root: profile.distinctName(name), zoom: ''};
  }
  // Only the other profile of a comparison has it.
  const other = new BoxTree(profile, tree.other, tree.shown, {root: -1, inverted: tree.inverted});
  const there = findBox(other, other.root, isWanted);
  return there ? {metric: viewer.otherMetric.name, root: '', zoom: spellZoom(other, there)} : {};
}

/**
 * Highlights a function, opens its panel and brings it into sight; or undoes that.
 * @param {Viewer} viewer
 * @param {number} name
 */
export function pickFunction(viewer, name) {
  const text = viewer.profile.distinctName(name);
  const search = `"${text}"`;
  if (viewer.state.search === search && viewer.state.function === text) {
    return viewer.change({search: '', function: ''});
  }
  /** @param {{name: number, role: number}} frame */
  const isWanted = (frame) => frame.name === name && isCode(frame.role);
  viewer.change({search, syntax: '', function: text, ...wayToFunction(viewer, name, isWanted)});
  const [widest] = drawnBoxes(viewer, isWanted);
  if (widest) viewer.graph.select(widest);
}

/**
 * Goes through the matches that are drawn, widest first. If none is, it zooms to one.
 * @param {Viewer} viewer
 * @param {number} step
 */
export function selectMatch(viewer, step) {
  const {graph, search} = viewer;
  if (search.isRunning) return search.whenDone(() => selectMatch(viewer, step));
  const matches = drawnBoxes(viewer, (box) => viewer.matches(box));
  const place = matches.findIndex((box) => box === graph.selected);
  const next = matches.at((place < 0 && step < 0 ? -1 : place + step) % matches.length);
  if (next) return graph.select(next);

  const {tree, focus} = graph.layout;
  /** @param {{name: number}} frame */
  const isWanted = ({name}) => Boolean(search.matches?.names[name]);
  const box = findBox(tree, focus, isWanted) ?? findBox(tree, tree.root, isWanted);
  if (box) zoomTo(viewer, box);
}

/** @param {Viewer} viewer */
export function undoOneNarrowing(viewer) {
  const {state} = viewer;
  if (state.zoom) {
    viewer.change({zoom: '', function: ''});
  } else if (state.root) {
    showWholeGraph(viewer);
  } else if (state.search || state.function) {
    viewer.change({search: '', syntax: '', function: ''});
  } else {
    viewer.change({range: ''});
  }
}
