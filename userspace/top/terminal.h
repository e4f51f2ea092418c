#ifndef CAIRN_USERSPACE_TOP_TERMINAL_H_
#define CAIRN_USERSPACE_TOP_TERMINAL_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/top/screen.h"

struct screen;  // Of ncurses, whose macros stay out of this header.

namespace cairn {

// The terminal on standard input and output, taken over until this is
// destroyed. ncurses catches SIGWINCH and SIGTSTP meanwhile, so only the thread
// that uses this may have those unblocked.
class Terminal {
 public:
  static absl::StatusOr<std::unique_ptr<Terminal>> Open();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  size_t height() const;
  // Lines are cut at the edge.
  void Draw(const std::vector<ScreenLine>& lines);
  // It does not wait.
  std::optional<Key> ReadKey();

 private:
  explicit Terminal(screen* opened) : screen_(opened) {}

  screen* screen_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_TERMINAL_H_
