// Draws the flame graph, and tracks its zoom and selection. The canvas is one
// screen tall, and is redrawn as the rows scroll behind it.

import {beginDrawing, byId, part, styleValue} from './dom.js';
import {fitName} from './labels.js';
import {Layout} from './layout.js';

/** @import {Box, BoxTree} from './boxes.js' */

const ROW_PIXELS = 20;
const LABEL_INSET = 5;
/** Frames are bright on either page, unless they are faded. */
const LABEL_INK = '#17181b';
/** How many of its callers stay in sight above a frame that is zoomed to. */
const ROWS_ABOVE_FOCUS = 4;

/**
 * @typedef {object} GraphStyle
 * @property {(box: Box) => string} colorOf
 * @property {(box: Box) => boolean} isFaded
 */

export class Graph {
  #viewport = part('graph');
  #canvas = byId('flames', HTMLCanvasElement);
  #isDrawPending = false;
  /** @type {Box | null} */
  hovered = null;
  /** @type {Box | null} */
  selected = null;

  /**
   * @param {BoxTree} tree
   * @param {GraphStyle} style
   * @param {() => void} onChange Of the zoom or the selection.
   */
  constructor(tree, style, onChange) {
    this.style = style;
    this.onChange = onChange;
    this.layout = new Layout(tree, tree.root, this.#canvas.clientWidth);
    this.#viewport.addEventListener('scroll', () => this.requestDraw());
    new ResizeObserver(() => this.#layOut(this.layout.tree, this.layout.focus))
        .observe(this.#viewport);
  }

  /**
   * @param {BoxTree} tree
   * @param {Box} focus
   */
  show(tree, focus) {
    const hasMoved = focus.depth !== this.layout.focus.depth || !tree.hasShapeOf(this.layout.tree);
    this.#layOut(tree, focus);
    const {scrollTop, clientHeight} = this.#viewport;
    const y = focus.depth * ROW_PIXELS - scrollTop;
    if (hasMoved && (y < 0 || y > clientHeight / 2)) {
      this.#viewport.scrollTop = (focus.depth - ROWS_ABOVE_FOCUS) * ROW_PIXELS;
    }
  }

  /** @param {Box} box */
  select(box) {
    this.selected = box;
    this.hovered = null;
    const {scrollTop, clientHeight} = this.#viewport;
    const lowest = Math.max(scrollTop, (box.depth + 2) * ROW_PIXELS - clientHeight);
    this.#viewport.scrollTop = Math.min(lowest, (box.depth - 1) * ROW_PIXELS);
    this.#placeOutlines();
    this.onChange();
  }

  /** @param {Box | null} box */
  hover(box) {
    this.hovered = box;
    this.#placeOutlines();
  }

  /** @param {MouseEvent} event */
  boxUnder({clientX, clientY}) {
    const {left, top} = this.#canvas.getBoundingClientRect();
    const y = clientY - top + this.#viewport.scrollTop;
    return this.layout.boxAt(clientX - left, Math.floor(y / ROW_PIXELS));
  }

  requestDraw() {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      this.draw();
    });
  }

  draw() {
    const {scrollTop, clientHeight} = this.#viewport;
    const first = Math.floor(scrollTop / ROW_PIXELS);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_PIXELS);
    const {layout, style} = this;
    layout.extendTo(Math.max(end, layout.focus.depth) + 50);
    this.#canvas.style.height = `${clientHeight}px`;
    const rowsHeight = (layout.rows.length + 1) * ROW_PIXELS;
    part('rows').style.height = `${Math.max(clientHeight, rowsHeight)}px`;

    const context = beginDrawing(this.#canvas);
    context.translate(0, -this.#viewport.scrollTop);
    context.font = `11px ${styleValue('--mono')}`;
    context.textBaseline = 'middle';
    const letterWidth = context.measureText('m').width;
    const ink = styleValue('--text');
    context.fillStyle = styleValue('--line');
    for (let depth = first; depth < end; depth++) {
      for (const {left, width} of layout.crowds[depth] ?? []) {
        context.fillRect(left, depth * ROW_PIXELS, width, ROW_PIXELS - 1);
      }
    }
    for (const box of layout.rows.slice(first, end).flat()) {
      const [x, y, width, height] = this.#rectangleOf(box);
      const isFaded = style.isFaded(box) || box.depth < layout.focus.depth;
      context.globalAlpha = isFaded ? 0.3 : 1;
      context.fillStyle = style.colorOf(box);
      if (width < 8) {
        context.fillRect(x, y, width, height);
        continue;
      }
      context.beginPath();
      context.roundRect(x, y, width, height, 2.5);
      context.fill();
      const room = Math.floor((width - 1.5 * LABEL_INSET) / letterWidth);
      if (room < 3) continue;
      context.globalAlpha = isFaded ? 0.7 : 1;
      context.fillStyle = isFaded ? ink : LABEL_INK;
      context.fillText(fitName(layout.tree.textOf(box), room), x + LABEL_INSET,
          y + height / 2 + 1, width - LABEL_INSET);
    }
  }

  /** Outlines are elements over the canvas, so that moving one draws nothing. */
  #placeOutlines() {
    for (const id of /** @type {const} */ (['hovered', 'selected'])) {
      const box = this[id];
      part(id).hidden = !box;
      if (!box) continue;
      const [left, top, width, height] = this.#rectangleOf(box).map((pixels) => `${pixels}px`);
      Object.assign(part(id).style, {left, top, width, height});
    }
  }

  /** @param {Box} box */
  #rectangleOf(box) {
    const left = this.layout.leftOf(box);
    const width = this.layout.widthOf(box);
    // Boxes with room for a gap sit on whole pixels, so that it is sharp.
    const [x, right] = width < 3 ? [left, left + width] :
        [Math.round(left), Math.round(left + width) - 1];
    return [x, box.depth * ROW_PIXELS, right - x, ROW_PIXELS - 1];
  }

  /**
   * @param {BoxTree} tree
   * @param {Box} focus
   */
  #layOut(tree, focus) {
    this.layout = new Layout(tree, focus, this.#canvas.clientWidth);
    this.draw();
    if (this.selected && !this.layout.shows(this.selected)) this.selected = null;
    this.hover(null);
    this.onChange();
  }
}
