// Holds the view's state, and brings every part of the page in line with it.
// The parts never change each other: they ask for a change here.

import {Address} from './address.js';
import {BoxTree} from './boxes.js';
import {Judge} from './change.js';
import {showButtons} from './controls.js';
import {showEmptiness, showLegend, showStatus} from './details.js';
import {FunctionList} from './function_list.js';
import {FunctionPanel} from './function_panel.js';
import {Graph} from './graph.js';
import {Palette} from './palette.js';
import {Search} from './search.js';
import {showSearchBox} from './search_box.js';
import {tallyBuckets, tallyNodes, tallyThreads} from './tally.js';
import {TaskMenus} from './task_menus.js';
import {TimeStrip} from './time_strip.js';
import {parseRange, parseState, spellState} from './view_state.js';
import {followZoom} from './zoom_path.js';

/** @import {Box} from './boxes.js' */
/** @import {Profile} from './profile.js' */
/** @import {Filters} from './tally.js' */
/** @import {ViewState} from './view_state.js' */

export class Viewer {
  /** @type {Judge | null} */
  judge = null;
  /** Whether the filters leave the frame that was zoomed to. If not, it comes back with them. */
  isZoomReached = true;
  /** Of any frame in a comparison. It gets the strongest colour. */
  #largestChange = 0;

  /** @param {Profile} profile */
  constructor(profile) {
    const {about} = profile;
    this.profile = profile;
    /** @type {Address} */
    this.address = new Address(() => this.preview(parseState(this.address.fragment)));
    this.state = parseState(this.address.fragment);
    this.palette = new Palette(about.names);
    this.search = new Search(profile, () => this.#update(new Set(['matches'])));
    this.strip = new TimeStrip(about.buckets, this);
    this.tasks = new TaskMenus(about, this);
    this.functions = new FunctionList(this);
    this.panel = new FunctionPanel(this);
    this.filters = this.#chooseFilters();
    const tree = this.#makeTree();
    /** @type {Graph} */
    this.graph = new Graph(tree, {
      colorOf: (box) => this.matches(box) ? this.palette.match : this.#colorOf(box),
      // Below a zoom to a match, every stack matches.
      isFaded: (box) => this.search.matches !== null && !this.matches(box) &&
          !this.matches(this.graph.layout.focus),
    }, () => showStatus(this));
    this.#update(new Set(['zoom', 'search', 'function']));
    showLegend(this);
  }

  get metric() {
    const {metrics, metric} = this.profile.about;
    return metrics.find(({name}) => name === this.state.metric) ??
        metrics.find(({name}) => name === metric) ?? metrics[0];
  }

  /** The side of a comparison that widths do not show. */
  get otherMetric() {
    return this.profile.about.metrics.find((metric) => metric !== this.metric) ?? this.metric;
  }

  /**
   * @param {Partial<ViewState>} choices
   * @param {object} [gesture]
   */
  change(choices, gesture) {
    this.preview(choices);
    this.address.record(spellState(this.state), gesture);
  }

  /** @param {Partial<ViewState>} choices */
  preview(choices) {
    const keys = /** @type {(keyof ViewState)[]} */ (Object.keys(choices));
    const changed = new Set(keys.filter((key) => choices[key] !== this.state[key]));
    this.state = {...this.state, ...choices};
    if (changed.size > 0) this.#update(changed);
  }

  /** After a change of theme. */
  repaint() {
    this.palette = new Palette(this.profile.about.names);
    this.graph.draw();
    this.#showBars();
    showLegend(this);
  }

  /** @param {Box} box */
  matches(box) {
    const isAll = !box.parent && !this.graph.layout.tree.isOfFunction;
    return !isAll && Boolean(this.search.matches?.names[box.name]);
  }

  /**
   * Does only the work that follows from what changed.
   * @param {Set<keyof ViewState | 'matches'>} changed
   */
  #update(changed) {
    /** @param {...(keyof ViewState | 'matches')} keys */
    const any = (...keys) => keys.some((key) => changed.has(key));
    const newThreads = any('metric', 'label', 'process', 'thread');
    const newSamples = newThreads || any('range');
    const newTree = newSamples || any('root', 'inverted');
    const newZoom = newTree || any('zoom');
    const newMatches = any('search', 'syntax', 'matches');

    if (newSamples) this.filters = this.#chooseFilters();
    if (any('search', 'syntax')) this.search.start(this.state.search, this.state.syntax);
    const tree = newTree ? this.#makeTree() : this.graph.layout.tree;
    // The panel takes room from the graph, so it goes first.
    if (newSamples || any('function')) this.panel.show(tree);
    if (newZoom) {
      const {focus, isReached} = followZoom(tree, this.state.zoom);
      this.isZoomReached = isReached;
      this.graph.show(tree, focus);
      this.functions.retally();
      showEmptiness(this);
    } else {
      this.graph.requestDraw();
    }
    if (newThreads || newMatches) this.#showBars();
    if (newSamples || newMatches) showSearchBox(this);
    this.functions.list();
    showButtons(this);
  }

  /** @returns {Filters} */
  #chooseFilters() {
    const {profile, state, metric} = this;
    const range = parseRange(state.range, profile.about.buckets);
    this.strip.showRange(range);
    const threads = this.tasks.show(state, tallyThreads(profile, {metric, range, threads: null}));
    return {metric, range, threads};
  }

  #makeTree() {
    const {profile, filters, state} = this;
    const {comparison, metrics: [, after]} = profile.about;
    const shape = {root: profile.findName(state.root), inverted: state.inverted !== ''};
    const shown = tallyNodes(profile, filters);
    if (!comparison) return new BoxTree(profile, shown, shown, shape);

    const other = tallyNodes(profile, {...filters, metric: this.otherMetric});
    const judge = this.judge =
        new Judge(comparison, this.metric === after, shown.total[0], other.total[0]);
    this.#largestChange = shown.total.reduce((largest, total, node) =>
      Math.max(largest, judge.sizeOfChange(total, other.total[node])), 0);
    return new BoxTree(profile, shown, other, shape);
  }

  /** @param {Box} box */
  #colorOf(box) {
    if (!this.judge) {
      return box.parts ? this.palette.ofRole(box.role) : this.palette.ofFrame(box.name, box.role);
    }
    const strength = this.judge.sizeOfChange(box.total, box.other) / this.#largestChange;
    return this.palette.ofChange(this.judge.compare(box.total, box.other).verdict,
        Math.min(1, strength));
  }

  #showBars() {
    const {profile, filters, search: {matches}} = this;
    if (profile.about.buckets.count < 2) return;
    this.strip.showBars(tallyBuckets(profile, filters, null),
        matches && tallyBuckets(profile, filters, matches.stacks), this.palette);
  }
}
