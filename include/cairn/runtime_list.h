#ifndef CAIRN_INCLUDE_CAIRN_RUNTIME_LIST_H_
#define CAIRN_INCLUDE_CAIRN_RUNTIME_LIST_H_

// The language runtimes that cairn knows. Each line has the name of its folders
// in bpf/runtimes/ and userspace/runtimes/, and two more spellings of that.
// docs/development.md says what those folders hold.

#define CAIRN_INTERPRETERS(LINE) \
  LINE(python, Python, PYTHON)   \
  LINE(php, Php, PHP)            \
  LINE(ruby, Ruby, RUBY)         \
  LINE(perl, Perl, PERL)

#define CAIRN_VIRTUAL_MACHINES(LINE) \
  LINE(hotspot, HotSpot, HOTSPOT)    \
  LINE(v8, V8, V8)

#define CAIRN_RUNTIMES(LINE) \
  CAIRN_INTERPRETERS(LINE) CAIRN_VIRTUAL_MACHINES(LINE)

#endif  // CAIRN_INCLUDE_CAIRN_RUNTIME_LIST_H_
