#ifndef CAIRN_USERSPACE_TOP_SCREEN_H_
#define CAIRN_USERSPACE_TOP_SCREEN_H_

// What passes between the board, which knows no terminal, and the terminal.

#include <string>

namespace cairn {

struct ScreenLine {
  enum Style { kPlain, kBold, kInverse };

  std::string text;  // Printable.
  Style style = kPlain;
};

struct Key {
  enum Kind {
    kText,
    kUp,
    kDown,
    kPageUp,
    kPageDown,
    kHome,
    kEnd,
    kLeft,
    kRight,
    kEnter,
    kEscape,
    kBackspace,
    kTab
  };

  Kind kind;
  std::string text;  // One character.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_SCREEN_H_
