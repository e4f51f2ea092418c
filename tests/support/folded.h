#ifndef CAIRN_TESTS_SUPPORT_FOLDED_H_
#define CAIRN_TESTS_SUPPORT_FOLDED_H_

#include <cstdint>
#include <map>
#include <ostream>
#include <string>

#include "tests/support/subprocess.h"

namespace cairn::test {

// Folded stacks, for asking what share of a profile went where.
class Folded {
 public:
  Folded() = default;
  explicit Folded(const std::string& text);
  // Runs `cairn export -f folded`, which must succeed.
  static Folded Export(const std::string& profile, const Arguments& view = {});

  const std::map<std::string, uint64_t>& stacks() const { return stacks_; }
  uint64_t Total() const;

  // The stacks that have `frames`, such as "main;work", whole and in a row.
  Folded With(const std::string& frames) const;
  // The stacks in which `regex` is found.
  Folded Matching(const std::string& regex) const;

  uint64_t Count(const std::string& frames) const {
    return With(frames).Total();
  }
  // Not a number if there are no stacks, so that any comparison fails.
  double Share(const std::string& frames) const {
    return static_cast<double>(Count(frames)) / static_cast<double>(Total());
  }

 private:
  std::map<std::string, uint64_t> stacks_;
};

// Of a raw profile: its language frames alone, with their files and lines.
inline Folded StacksWithLines(const std::string& profile) {
  return Folded::Export(profile, {"--frames", "language", "--lines"});
}

// Prints the heaviest stacks.
std::ostream& operator<<(std::ostream& stream, const Folded& folded);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_FOLDED_H_
