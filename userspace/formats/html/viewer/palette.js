// The colours of frames.

import {Role} from './profile.js';

/** @import {Change} from './change.js' */

/**
 * By role: its label, a range of hues, saturation and lightness.
 * @type {[string, number, number, number, number][]}
 */
const ROLE_STYLES = [
  ['user', 16, 42, 92, 69],
  ['kernel', 198, 222, 74, 76],
  ['JIT', 90, 146, 54, 68],
  ['inlined', 24, 46, 88, 84],
  ['unnamed', 24, 40, 26, 79],
  ['process or thread', 216, 222, 14, 85],
  ['stack cut short', 351, 351, 76, 81],
  ['blocked', 245, 245, 36, 79],
  ['runnable', 174, 174, 56, 64],
  ['language', 58, 74, 65, 64],
];

export const isDark = () => document.documentElement.dataset.theme === 'dark';

/** @param {boolean} dark */
export function setDark(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
}

/** @param {number} role */
export const labelOfRole = (role) => ROLE_STYLES[role][0];

export class Palette {
  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
    this.dark = isDark();
    this.match = this.#hsl(288, 92, 76);
    /** @type {Map<number, string>} */
    this.known = new Map();
  }

  /**
   * @param {number} role
   * @param {number} shade From 0 to 1.
   */
  ofRole(role = Role.user, shade = 0.5) {
    const [, from, to, saturation, lightness] = ROLE_STYLES[role];
    return this.#hsl(from + (to - from) * shade, saturation, lightness);
  }

  /**
   * A name has the same shade wherever it is, and in every profile.
   * @param {number} name
   * @param {number} role
   */
  ofFrame(name, role) {
    const key = name * ROLE_STYLES.length + role;
    let color = this.known.get(key);
    if (!color) {
      const text = this.names[name];
      let hash = 0;
      for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) >>> 0;
      color = this.ofRole(role, hash % 101 / 100);
      this.known.set(key, color);
    }
    return color;
  }

  /**
   * @param {Change['verdict']} verdict
   * @param {number} strength From 0 to 1.
   */
  ofChange(verdict, strength) {
    if (verdict === 'noise') return this.#hsl(220, 8, this.dark ? 76 : 89);
    return this.#hsl(verdict === 'grew' ? 3 : 216, 60 + 36 * strength, 87 - 20 * strength);
  }

  /**
   * Calmer on a dark page, where the same colour would glare.
   * @param {number} hue
   * @param {number} saturation In percent.
   * @param {number} lightness In percent.
   */
  #hsl(hue, saturation, lightness) {
    const [saturated, light] = this.dark ? [0.72, 0.86] : [1, 1];
    return `hsl(${hue} ${saturation * saturated}% ${lightness * light}%)`;
  }
}
