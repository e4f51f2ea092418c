#include "userspace/top/terminal.h"

#include <algorithm>
#include <climits>
#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <cwctype>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace cairn {
namespace {

constexpr wint_t kEscape = 27;
constexpr wint_t kDelete = 127;
// How long an Esc may be the start of a key's sequence.
constexpr int kEscapeDelayMs = 50;

constexpr std::pair<wint_t, Key::Kind> kFunctionKeys[] = {
    {KEY_UP, Key::kUp},        {KEY_DOWN, Key::kDown},
    {KEY_PPAGE, Key::kPageUp}, {KEY_NPAGE, Key::kPageDown},
    {KEY_HOME, Key::kHome},    {KEY_END, Key::kEnd},
    {KEY_LEFT, Key::kLeft},    {KEY_RIGHT, Key::kRight},
    {KEY_ENTER, Key::kEnter},  {KEY_BACKSPACE, Key::kBackspace}};
constexpr std::pair<wint_t, Key::Kind> kControlKeys[] = {
    {'\n', Key::kEnter},
    {'\t', Key::kTab},
    {kEscape, Key::kEscape},
    {'\b', Key::kBackspace},
    {kDelete, Key::kBackspace}};

// As much of `text` as fits in `columns`, and spaces for the rest.
std::wstring Fit(const std::string& text, int columns) {
  std::wstring wide(text.size(), 0);
  wide.resize(
      std::min(text.size(), mbstowcs(wide.data(), text.c_str(), wide.size())));
  std::wstring fitted;
  for (const wchar_t character : wide) {
    const int width = wcwidth(character);
    if (std::abs(width) > columns) break;
    columns -= std::abs(width);
    fitted += width < 0 ? L'?' : character;
  }
  return fitted.append(columns, L' ');
}

}  // namespace

absl::StatusOr<std::unique_ptr<Terminal>> Terminal::Open() {
  // Names are UTF-8, and the C library has this locale built in.
  setlocale(LC_CTYPE, "C.UTF-8");
  SCREEN* opened = newterm(nullptr, stdout, stdin);
  if (opened == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("this host does not know the terminal type '",
                     absl::NullSafeStringView(getenv("TERM")),
                     "'; set TERM=xterm, or add '| cat' for plain tables"));
  }
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(kEscapeDelayMs);
  typeahead(-1);
  return std::unique_ptr<Terminal>(new Terminal(opened));
}

Terminal::~Terminal() {
  endwin();
  delscreen(screen_);
}

size_t Terminal::height() const { return LINES; }

void Terminal::Draw(const std::vector<ScreenLine>& lines) {
  constexpr attr_t kStyles[] = {A_NORMAL, A_BOLD, A_REVERSE};
  erase();
  for (size_t row = 0; row < std::min(lines.size(), height()); ++row) {
    attr_set(kStyles[lines[row].style], 0, nullptr);
    mvaddwstr(static_cast<int>(row), 0, Fit(lines[row].text, COLS).c_str());
  }
  refresh();
}

std::optional<Key> Terminal::ReadKey() {
  wint_t code = 0;
  for (int result = 0; (result = get_wch(&code)) != ERR;) {
    const auto keys = result == KEY_CODE_YES ? absl::MakeSpan(kFunctionKeys)
                                             : absl::MakeSpan(kControlKeys);
    for (const auto& [known, kind] : keys) {
      if (known == code) return Key{kind};
    }
    if (result == KEY_CODE_YES || !iswprint(code)) continue;
    char bytes[MB_LEN_MAX];
    return Key{Key::kText,
               std::string(bytes, wctomb(bytes, static_cast<wchar_t>(code)))};
  }
  return std::nullopt;
}

}  // namespace cairn
