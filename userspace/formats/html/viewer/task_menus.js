// The menus that narrow the page to a process or a thread.

import {byId} from './dom.js';
import {formatShare} from './text.js';

/** @import {Thread} from './profile.js' */

/** @typedef {{label: string, threads: number[], amount: number}} TaskGroup */

export class TaskMenus {
  #processMenu = byId('process', HTMLSelectElement);
  #threadMenu = byId('thread', HTMLSelectElement);
  /** @type {Map<HTMLSelectElement, TaskGroup[]>} */
  #choices = new Map();
  /** @type {Float64Array} */
  #amounts = new Float64Array();

  /**
   * @param {Thread[]} threads
   * @param {() => void} onChange
   */
  constructor(threads, onChange) {
    this.threads = threads;
    this.#threadMenu.onchange = onChange;
    this.#processMenu.onchange = () => {
      this.#fillThreads();
      onChange();
    };
  }

  /** Whether each thread is shown, or null if all are. */
  get shown() {
    const menu = this.#threadMenu.selectedIndex > 0 ? this.#threadMenu : this.#processMenu;
    if (menu.selectedIndex <= 0) return null;
    const chosen = new Set(this.#chosenIn(menu));
    return this.threads.map((_, index) => chosen.has(index));
  }

  /** @param {Float64Array} amounts By thread. The menus list the heaviest first. */
  fill(amounts) {
    this.#amounts = amounts;
    const everyone = [...this.threads.keys()].filter((index) => amounts[index] > 0);
    const choices = this.#group(everyone, ({process}) => process).flatMap((named) => {
      const processes = this.#group(named.threads, ({process, pid}) =>
        pid ? `${process} · pid ${pid}` : process);
      if (processes.length === 1) return processes;
      for (const process of processes) process.label = `\u2003${process.label}`;
      return [{...named, label: `${named.label} · ${processes.length} processes`}, ...processes];
    });
    this.#offer(this.#processMenu, 'All processes', everyone, choices);
    this.#fillThreads();
  }

  #fillThreads() {
    const threads = this.#chosenIn(this.#processMenu);
    this.#offer(this.#threadMenu, 'All threads', threads,
        this.#group(threads, ({name, tid}) => tid ? `${name} · tid ${tid}` : name));
  }

  /** @param {HTMLSelectElement} menu */
  #chosenIn(menu) {
    return this.#choices.get(menu)?.[menu.selectedIndex].threads ?? [];
  }

  /**
   * @param {number[]} threads
   * @param {(thread: Thread) => string} labelOf
   */
  #group(threads, labelOf) {
    /** @type {Map<string, TaskGroup>} */
    const groups = new Map();
    for (const index of threads) {
      const label = labelOf(this.threads[index]);
      const group = groups.get(label) ?? {label, threads: [], amount: 0};
      groups.set(label, group);
      group.threads.push(index);
      group.amount += this.#amounts[index];
    }
    return [...groups.values()].sort((a, b) => b.amount - a.amount);
  }

  /**
   * The choice that was made stays, if it is still offered.
   * @param {HTMLSelectElement} menu
   * @param {string} label Of the first choice, which is all of `threads`.
   * @param {number[]} threads
   * @param {TaskGroup[]} groups
   */
  #offer(menu, label, threads, groups) {
    const chosen = menu.value;
    const whole = threads.reduce((sum, index) => sum + this.#amounts[index], 0);
    this.#choices.set(menu, [{label, threads, amount: whole}, ...groups]);
    menu.replaceChildren(new Option(label, ''));
    for (const group of groups) {
      menu.add(new Option(`${group.label} (${formatShare(group.amount / whole)})`, group.label));
    }
    menu.selectedIndex = groups.findIndex((group) => group.label === chosen) + 1;
    menu.hidden &&= groups.length < 2;
  }
}
