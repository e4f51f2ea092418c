// The state of the page, and what follows from each change to it.

import {BoxTree} from './boxes.js';
import {makeJudge} from './change.js';
import {showLegend, showStatus} from './details.js';
import {byId, part} from './dom.js';
import {FunctionList} from './function_list.js';
import {Graph} from './graph.js';
import {Palette} from './palette.js';
import {Search} from './search.js';
import {tallyBuckets, tallyNodes, tallyThreads} from './tally.js';
import {TaskMenus} from './task_menus.js';
import {formatAmount, formatShare} from './text.js';
import {TimeStrip} from './time_strip.js';

/** @import {Box} from './boxes.js' */
/** @import {Judge} from './change.js' */
/** @import {Metric, Profile} from './profile.js' */

export class Viewer {
  inverted = false;
  query = '';
  /** @type {Search | null} */
  search = null;
  /** @type {Judge | null} */
  judge = null;
  /** Of any frame's share in a comparison. It gets the strongest colour. */
  #largestChange = 0;

  /** @param {Profile} profile */
  constructor(profile) {
    const {about} = profile;
    this.profile = profile;
    this.metric = about.metrics.find(({name}) => name === about.metric) ?? about.metrics[0];
    this.palette = new Palette(about.names);
    this.strip = new TimeStrip(about.buckets, () => this.#retally());
    this.functions = new FunctionList((name) =>
      this.setQuery(this.query === `"${name}"` ? '' : `"${name}"`));
    this.tasks = new TaskMenus(about.threads, () => {
      this.#retally();
      this.#showStrip();
    });
    this.tasks.fill(tallyThreads(profile, this.metric));
    const tree = this.#makeTree();
    this.graph = new Graph(tree, {
      colorOf: (box) => this.matches(box) ? this.palette.match : this.#colorOf(box),
      isFaded: (box) => this.search !== null && !this.matches(box),
    }, () => this.#showZoom());
    this.#showTree(tree);
    this.repaint();
  }

  /** @param {Metric} metric */
  setMetric(metric) {
    this.metric = metric;
    this.tasks.fill(tallyThreads(this.profile, metric));
    this.#retally();
    this.#showStrip();
  }

  /** @param {boolean} inverted */
  setInverted(inverted) {
    this.inverted = inverted;
    part('invert').ariaPressed = String(inverted);
    this.#retally();
  }

  /** @param {string} query */
  setQuery(query) {
    this.query = byId('search', HTMLInputElement).value = query;
    this.search = query ? new Search(this.profile, query) : null;
    this.#showMatches();
    this.#showStrip();
    this.graph.requestDraw();
  }

  /** After a change of theme. */
  repaint() {
    this.palette = new Palette(this.profile.about.names);
    this.graph.draw();
    this.#showStrip();
    showLegend(this);
  }

  /** @param {Box} box */
  matches(box) {
    return box.parent !== null && Boolean(this.search?.names[box.name]);
  }

  get #filters() {
    return {metric: this.metric, threads: this.tasks.shown, range: this.strip.range};
  }

  #makeTree() {
    const {profile} = this;
    const {comparison, metrics: [before, after]} = profile.about;
    const shown = tallyNodes(profile, this.#filters);
    if (!comparison) return new BoxTree(profile, shown, shown, this.inverted);

    const showsAfter = this.metric === after;
    const other = tallyNodes(profile, {...this.#filters, metric: showsAfter ? before : after});
    const judge = this.judge = makeJudge(comparison, showsAfter, shown.total[0], other.total[0]);
    this.#largestChange = shown.total.reduce((largest, total, node) => {
      const change = judge(total, other.total[node]);
      return Math.max(largest, Math.abs(change.after - change.before));
    }, 0);
    return new BoxTree(profile, shown, other, this.inverted);
  }

  #retally() {
    this.#showTree(this.#makeTree());
  }

  /** @param {BoxTree} tree */
  #showTree(tree) {
    this.graph.setTree(tree);
    this.functions.fill(tree, this.judge);
    part('empty').hidden = tree.root.total > 0;
    this.#showMatches();
  }

  /** @param {Box} box */
  #colorOf(box) {
    if (!this.judge) return this.palette.ofFrame(box.name, box.role);
    const {before, after, verdict} = this.judge(box.total, box.other);
    const strength = Math.min(1, Math.abs(after - before) / this.#largestChange);
    return this.palette.ofChange(verdict, strength);
  }

  #showZoom() {
    byId('reset', HTMLButtonElement).disabled = !this.graph.layout.focus.parent;
    showStatus(this);
  }

  #showMatches() {
    const {shown, root} = this.graph.layout.tree;
    const amount = this.search?.matchedAmount(shown.self);
    part('matched').textContent = amount === undefined ? '' :
      `Matched ${formatShare(amount / root.total)} · ${formatAmount(amount, this.metric)}`;
    this.functions.mark(this.search?.names ?? []);
  }

  #showStrip() {
    const {profile, search} = this;
    if (profile.about.buckets.count < 2) return;
    this.strip.show(tallyBuckets(profile, this.#filters, null),
        search && tallyBuckets(profile, this.#filters, search.stacks), this.palette);
  }
}
