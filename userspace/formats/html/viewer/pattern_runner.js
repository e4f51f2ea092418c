// Tries regular expressions on every name. Browsers match by backtracking, which
// can take for ever and cannot be interrupted, so it is done in a worker that
// can be ended.

const PATIENCE_SECONDS = 5;

/** The worker's whole program. It can use nothing from outside itself. */
function serveMatches() {
  /** @type {string[]} */
  let names = [];
  onmessage = ({data}) => {
    if (Array.isArray(data)) names = data;
    else postMessage(Uint8Array.from(names, (name) => data.test(name)));
  };
}

/**
 * A pattern may match anywhere, so `.*needle` finds the names that `needle` does,
 * and `\w+needle` those of `\wneedle`. But the first forms take a time that grows
 * with the square of a name's length.
 * @param {string} source A valid regular expression.
 */
export function withoutLeadingRepeats(source) {
  const alternatives = [''];
  let depth = 0;
  for (const [token] of source.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|./gs)) {
    if (token === '(') depth++;
    if (token === ')') depth--;
    if (token === '|' && depth === 0) alternatives.push('');
    else alternatives[alternatives.length - 1] += token;
  }
  const letter = String.raw`(?:\.|\\[dsw]|\[(?:\\.|[^\]\\])*\])`;
  // A group can go too, unless it is repeated or something may refer to it.
  const group = /\\[1-9k]/.test(source) ? '' : String.raw`|\(${letter}\*\??\)(?![*+?{])`;
  const anyNumber = new RegExp(String.raw`^(?:${letter}\*\??${group})+`, 'i');
  const atLeastOne = new RegExp(String.raw`^(${letter})\+\??`, 'i');
  return alternatives.map((text) => text.replace(anyNumber, '').replace(atLeastOne, '$1'))
      .join('|');
}

export class PatternRunner {
  #program = URL.createObjectURL(new Blob([`(${serveMatches})()`], {type: 'text/javascript'}));
  /** @type {Worker | null} */
  #worker = null;
  /** Set while the worker is busy. */
  #deadline = 0;

  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
  }

  /**
   * @param {RegExp} pattern
   * @param {(outcome: Uint8Array | string) => void} onDone Gets 1 for each name that
   *     matches, or what went wrong. It is not called after `cancel` or another `run`.
   */
  run(pattern, onDone) {
    this.cancel();
    if (!this.#worker) {
      this.#worker = new Worker(this.#program);
      this.#worker.postMessage(this.names);
    }
    /** @param {string} problem */
    const giveUp = (problem) => {
      this.cancel();
      onDone(`Gave up on the pattern: ${problem}`);
    };
    this.#deadline = setTimeout(giveUp, 1000 * PATIENCE_SECONDS,
        `it takes over ${PATIENCE_SECONDS} s`);
    // Firefox may end a long match by itself.
    this.#worker.onerror = (event) => {
      event.preventDefault();
      giveUp(event.message || 'the browser would not start a worker');
    };
    this.#worker.onmessage = ({data}) => {
      clearTimeout(this.#deadline);
      this.#deadline = 0;
      onDone(data);
    };
    this.#worker.postMessage(new RegExp(withoutLeadingRepeats(pattern.source), pattern.flags));
  }

  cancel() {
    if (!this.#deadline || !this.#worker) return;
    clearTimeout(this.#deadline);
    this.#deadline = 0;
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#worker = null;
  }
}
