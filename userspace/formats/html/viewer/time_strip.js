// The bars of activity over time, on which a range is selected.

import {beginDrawing, byId, part, styleValue} from './dom.js';
import {formatMoment} from './text.js';
import {spellRange} from './view_state.js';

/** @import {Palette} from './palette.js' */
/** @import {About} from './profile.js' */
/** @import {BucketRange, Steering} from './view_state.js' */

const AXIS_PIXELS = 17;
const PIXELS_BETWEEN_TICKS = 70;

export class TimeStrip {
  #canvas = byId('strip', HTMLCanvasElement);
  /** @type {BucketRange | null} */
  #range = null;
  /** @type {{all: Float64Array, matched: Float64Array | null, palette: Palette} | null} */
  #bars = null;

  /**
   * @param {About['buckets']} buckets
   * @param {Steering} steering
   */
  constructor(buckets, steering) {
    this.buckets = buckets;
    this.steering = steering;
    part('timeline').hidden = buckets.count < 2;
    part('clear-range').onclick = () => steering.change({range: ''});
    this.#canvas.onpointerdown = (event) => this.#drag(event);
    this.#canvas.onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /**
   * @param {Float64Array} all By bucket.
   * @param {Float64Array | null} matched The part that the search matches.
   * @param {Palette} palette
   */
  showBars(all, matched, palette) {
    this.#bars = {all, matched, palette};
    this.#draw();
  }

  /** @param {BucketRange | null} range */
  showRange(range) {
    this.#range = range;
    this.#draw();
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  #choice(first, last) {
    return {range: spellRange([first, last], this.buckets)};
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    if (down.button !== 0) return;
    const {count} = this.buckets;
    const {left, width} = this.#canvas.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const bucketOf = ({clientX}) =>
      Math.max(0, Math.min(count - 1, Math.floor((clientX - left) / width * count)));
    let hasMoved = false;
    this.#canvas.setPointerCapture(down.pointerId);
    this.#canvas.onpointermove = (move) => {
      hasMoved ||= Math.abs(move.clientX - down.clientX) > 2;
      const ends = [bucketOf(down), bucketOf(move)];
      if (hasMoved) this.steering.preview(this.#choice(Math.min(...ends), Math.max(...ends)));
    };
    this.#canvas.onpointerup = this.#canvas.onpointercancel = () => {
      this.#canvas.onpointermove = this.#canvas.onpointerup = this.#canvas.onpointercancel = null;
      const clicked = this.#range ? {range: ''} : this.#choice(bucketOf(down), bucketOf(down));
      this.steering.change(hasMoved ? {} : clicked);
    };
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || !['ArrowLeft', 'ArrowRight'].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    const {count} = this.buckets;
    /** @type {(first: number, last: number) => void} */
    const choose = (first, last) => this.steering.change(this.#choice(first, last), this);
    if (!this.#range) return choose(0, Math.floor(count / 10));
    const step = event.key === 'ArrowLeft' ? -1 : 1;
    const first = this.#range[0] + (event.shiftKey ? 0 : step);
    const last = this.#range[1] + step;
    if (first >= 0 && first <= last && last < count) choose(first, last);
  }

  #draw() {
    if (!this.#bars) return;
    const {all, matched, palette} = this.#bars;
    const {start, width, count} = this.buckets;
    const [first, last] = this.#range ?? [0, count - 1];
    part('clear-range').hidden = !this.#range;
    part('range').textContent = this.#range ?
      `${formatMoment(start + first * width)} to ${formatMoment(start + (last + 1) * width)}` :
      'Drag to select a time range';

    const context = beginDrawing(this.#canvas);
    const floor = this.#canvas.clientHeight - AXIS_PIXELS;
    const step = this.#canvas.clientWidth / count;
    /** @param {number} bucket */
    const edge = (bucket) => Math.round(bucket * step);
    if (this.#range) {
      context.fillStyle = styleValue('--line');
      context.fillRect(edge(first), 0, edge(last + 1) - edge(first), floor);
    }
    const highest = Math.max(...all);
    /** @type {(sums: Float64Array, color: string) => void} */
    const drawBars = (sums, color) => sums.forEach((sum, bucket) => {
      const height = sum > 0 ? Math.max(1, sum / highest * (floor - 2)) : 0;
      context.globalAlpha = bucket < first || bucket > last ? 0.3 : 1;
      context.fillStyle = color;
      context.fillRect(edge(bucket), floor - height,
          edge(bucket + 1) - edge(bucket) - (step > 3 ? 1 : 0), height);
    });
    drawBars(all, palette.ofRole());
    if (matched) drawBars(matched, palette.match);
    this.#drawAxis(context, floor, step);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} top
   * @param {number} step Pixels for each bucket.
   */
  #drawAxis(context, top, step) {
    const {start, width, count} = this.buckets;
    const least = Math.max(1, PIXELS_BETWEEN_TICKS / step) * width;
    const power = 10 ** Math.floor(Math.log10(least));
    const interval = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    context.globalAlpha = 1;
    context.fillStyle = styleValue('--soft');
    context.font = '10px system-ui, sans-serif';
    for (let time = Math.ceil(start / interval) * interval; time < start + count * width;
      time += interval) {
      const x = Math.round((time - start) / width * step);
      context.fillRect(x, top, 1, 4);
      context.fillText(formatMoment(time), x + 3, top + 12);
    }
  }
}
