// Keeps the end of the page's address, and the browser's history, in step with
// the view. Only the fragment changes, which a page from a file may do too.

const RETRY_MS = 1000;

export class Address {
  /** What follows the '#', or is about to. */
  fragment = location.hash.slice(1);
  /** @type {object | undefined} */
  #gesture;
  #isStepOwed = false;
  #retry = 0;

  /** @param {() => void} onTravel After Back, Forward, or an edit of the address. */
  constructor(onTravel) {
    addEventListener('popstate', () => {
      clearTimeout(this.#retry);
      this.fragment = location.hash.slice(1);
      this.#gesture = undefined;
      this.#isStepOwed = false;
      onTravel();
    });
  }

  /**
   * @param {string} fragment
   * @param {object} [gesture] If it is that of the last call, this amends that step.
   */
  record(fragment, gesture) {
    if (fragment === this.fragment) return;
    this.#isStepOwed ||= !gesture || gesture !== this.#gesture;
    this.#gesture = gesture;
    this.fragment = fragment;
    this.#write();
  }

  /** Browsers refuse for a while when a key is held down: some throw, and some ignore it. */
  #write() {
    clearTimeout(this.#retry);
    try {
      history[this.#isStepOwed ? 'pushState' : 'replaceState'](null, '', `#${this.fragment}`);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
    }
    if (location.hash.slice(1) === this.fragment) {
      this.#isStepOwed = false;
    } else {
      this.#retry = setTimeout(() => this.#write(), RETRY_MS);
    }
  }
}
