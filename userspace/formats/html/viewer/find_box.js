// Finds a frame that is too narrow to have been drawn. It looks through the
// profile's nodes, and makes only the boxes on the way to what it finds.

/** @import {Box, BoxTree} from './boxes.js' */

/**
 * @param {BoxTree} tree
 * @param {Box} top
 * @param {(frame: {name: number, role: number}) => boolean} isWanted
 * @returns {Box | null} The wanted box below `top` that has the heaviest stack.
 */
export function findBox(tree, top, isWanted) {
  const {profile, shown, inverted} = tree;
  /** @param {number} node */
  const isWantedNode = (node) => isWanted({name: profile.name[node], role: profile.role[node]});
  /** `to` is the wanted node, and `from` the node of `child` that leads to it. */
  let best = {amount: 0, child: top, from: 0, to: 0};
  for (const child of tree.childrenOf(top)) {
    /** @type {(amount: number, from: number, to: number) => void} */
    const offer = (amount, from, to) => {
      if (amount > best.amount && isWantedNode(to)) best = {amount, child, from, to};
    };
    child.nodes.forEach((from, i) => {
      offer(child.total, from, from);
      if (inverted) {
        const amount = shown[tree.column][child.origins[i]];
        for (let to = from; to > 0 && amount > best.amount; to = profile.parent[to]) {
          offer(amount, from, to);
        }
      } else {
        for (let to = from; to < profile.end[from]; to++) offer(shown.total[to], from, to);
      }
    });
  }
  if (best.amount === 0) return null;

  const [callee, caller] = inverted ? [best.from, best.to] : [best.to, best.from];
  const way = [callee];
  for (let node = callee; node !== caller;) way.push(node = profile.parent[node]);
  if (!inverted) way.reverse();
  return way.slice(1).reduce((box, node) =>
    tree.childrenOf(box).find(({name}) => name === profile.name[node]) ?? box, best.child);
}
