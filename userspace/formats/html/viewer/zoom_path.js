// Spells a zoom for the address: a short hash of each name on the way from the
// root, with '.' between steps and '-' between the names of a band.

import {makeBand, pathTo} from './boxes.js';

/** @import {Box, BoxTree} from './boxes.js' */

/**
 * FNV-1a. It only has to tell the children of one box apart.
 * @param {BoxTree} tree
 * @param {Box} box
 */
function hashOfName({profile}, box) {
  const text = profile.distinctName(box.name);
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/**
 * @param {BoxTree} tree
 * @param {Box} focus
 */
export function spellZoom(tree, focus) {
  return pathTo(focus).slice(1)
      .map((step) => (step.parts ?? [step]).map((box) => hashOfName(tree, box)).join('-'))
      .join('.');
}

/**
 * @param {BoxTree} tree
 * @param {string} zoom
 * @returns {{focus: Box, isReached: boolean}} If the tree lacks that box, the last on the way.
 */
export function followZoom(tree, zoom) {
  let focus = tree.root;
  for (const step of zoom ? zoom.split('.') : []) {
    const hashes = step.split('-');
    const boxes = tree.childrenOf(focus).filter((box) => hashes.includes(hashOfName(tree, box)));
    if (boxes.length === 0) return {focus, isReached: false};
    focus = hashes.length === 1 ? boxes[0] : makeBand(boxes);
  }
  return {focus, isReached: true};
}
