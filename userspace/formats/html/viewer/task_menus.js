// The menus that narrow the page to a label, a process or a thread. Each offers
// what the one before it leaves.

import {byId} from './dom.js';
import {formatShare} from './text.js';

/** @import {About, Thread} from './profile.js' */
/** @import {Steering, ViewState} from './view_state.js' */

/**
 * @typedef {object} TaskChoice
 * @property {string} value As the view's state has it.
 * @property {string} text
 * @property {number[]} threads
 * @property {number} amount
 */

export class TaskMenus {
  /** @type {Float64Array} */
  #amounts = new Float64Array();

  /**
   * @param {About} about
   * @param {Steering} steering
   */
  constructor({threads, labels}, steering) {
    this.threads = threads;
    this.labels = labels;
    const [label, process, thread] =
        ['label', 'process', 'thread'].map((id) => byId(id, HTMLSelectElement));
    label.onchange = () => steering.change({label: label.value, process: '', thread: ''});
    process.onchange = () => steering.change({process: process.value, thread: ''});
    thread.onchange = () => steering.change({thread: thread.value});
  }

  /**
   * @param {ViewState} state
   * @param {Float64Array} amounts By thread. The menus list the heaviest first.
   * @returns {boolean[] | null} Whether each thread is chosen, or null if all are.
   */
  show(state, amounts) {
    this.#amounts = amounts;
    let left = [...this.threads.keys()];
    left = this.#offer('label', 'All labels', state, left, this.#labelChoices(left));
    left = this.#offer('process', 'All processes', state, left,
        this.#processChoices(left, state.process));
    left = this.#offer('thread', 'All threads', state, left, this.#group(left, ({name, tid}) =>
      [tid ? [`${name} (${tid})`, `${name} · tid ${tid}`] : [name, name]]));
    if (!state.label && !state.process && !state.thread) return null;
    const chosen = new Set(left);
    return this.threads.map((_, index) => chosen.has(index));
  }

  /** @param {number[]} threads */
  #labelChoices(threads) {
    /** @param {TaskChoice} choice */
    const keyOf = ({value}) => value.split('=')[0];
    return this.#group(threads,
        ({labels}) => labels.map((label) => [this.labels[label], this.labels[label]]))
        .sort((a, b) => keyOf(a).localeCompare(keyOf(b)));
  }

  /**
   * @param {number[]} threads
   * @param {string} chosen
   */
  #processChoices(threads, chosen) {
    return this.#group(threads, ({process}) => [[process, process]]).flatMap((named) => {
      const processes = this.#group(named.threads, ({process, pid}) =>
        [[`${process} (${pid})`, pid ? `${process} · pid ${pid}` : process]]);
      if (processes.length === 1) {
        // An address may name it either way. By name alone, it fits another recording too.
        return processes[0].value === chosen ? processes : [{...named, text: processes[0].text}];
      }
      for (const process of processes) process.text = `\u2003${process.text}`;
      return [{...named, text: `${named.text} · ${processes.length} processes`}, ...processes];
    });
  }

  /**
   * @param {number[]} threads
   * @param {(thread: Thread) => string[][]} choicesOf The value and text of each that it is in.
   */
  #group(threads, choicesOf) {
    /** @type {Map<string, TaskChoice>} */
    const choices = new Map();
    for (const index of threads) {
      for (const [value, text] of choicesOf(this.threads[index])) {
        const choice = choices.get(value) ?? {value, text, threads: [], amount: 0};
        choices.set(value, choice);
        choice.threads.push(index);
        choice.amount += this.#amounts[index];
      }
    }
    return [...choices.values()].sort((a, b) => b.amount - a.amount);
  }

  /**
   * Lists the choices that have samples, and the one that was made even if it has none.
   * @param {'label' | 'process' | 'thread'} id
   * @param {string} allText
   * @param {ViewState} state
   * @param {number[]} threads
   * @param {TaskChoice[]} choices
   * @returns {number[]} The threads that the choice leaves.
   */
  #offer(id, allText, state, threads, choices) {
    const value = state[id];
    let chosen = choices.find((choice) => choice.value === value);
    if (value && !chosen) choices.push(chosen = {value, text: value, threads: [], amount: 0});
    const whole = threads.reduce((sum, index) => sum + this.#amounts[index], 0);
    const menu = byId(id, HTMLSelectElement);
    menu.replaceChildren(new Option(allText, ''));
    for (const choice of choices) {
      if (choice.amount === 0 && choice !== chosen) continue;
      menu.append(
          new Option(`${choice.text} (${formatShare(choice.amount / whole)})`, choice.value));
    }
    menu.value = value;
    menu.hidden &&= !chosen && choices.length < (id === 'label' ? 1 : 2);
    return chosen?.threads ?? threads;
  }
}
