// Shortens names so that what is left tells functions apart.

/**
 * "a::b<int>::c(char)" becomes "a::b<…>::c(…)". A name whose brackets do not
 * pair up, such as an operator's, stays as it is.
 * @param {string} name
 */
function withoutArguments(name) {
  let kept = '';
  let depth = 0;
  // A leading bracket holds the type itself in Rust, and ".(" a receiver in Go.
  let isKeptGroup = false;
  for (let i = 0; i < name.length && depth >= 0; i++) {
    const letter = name[i];
    if (letter === '>' || letter === ')') depth--;
    if (depth === 0 || isKeptGroup) kept += letter;
    if ((letter === '<' || letter === '(') && depth++ === 0) {
      isKeptGroup = i === 0 || '. '.includes(name[i - 1]) || name[i + 1] === ')';
      if (!isKeptGroup) kept += '…';
    }
  }
  return depth === 0 ? kept : name;
}

/**
 * Arguments go first, then the outer scopes, and last the end of the name.
 * @param {string} name
 * @param {number} room In letters.
 */
export function fitName(name, room) {
  if (name.length <= room) return name;
  const short = withoutArguments(name);
  if (short.length <= room) return short;
  let tail = short;
  // A dot before "cold" or "isra.0" starts a suffix, and a file's name is no scope.
  if (!/\+0x[\da-f]+|:\d/.test(short)) {
    for (const scope of short.matchAll(/(::|\/|\.(?!cold|isra|part|constprop|llvm))(?=[^\d])/g)) {
      tail = `…${short.slice(scope.index + scope[0].length)}`;
      if (tail.length <= room) return tail;
    }
  }
  return `${tail.slice(0, room - 1)}…`;
}
