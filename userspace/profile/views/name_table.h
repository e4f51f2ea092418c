#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_NAME_TABLE_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_NAME_TABLE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "userspace/profile/intern_table.h"
#include "userspace/profile/views/call_tree.h"

namespace cairn {

// One step down a call tree.
struct TreeStep {
  uint32_t name;
  Role role;
};

// The names of a call tree that is being built. It decides how a frame is shown
// under the view's options, and gives each distinct text a number, so that the
// tree can compare numbers. With each name it keeps the module that the code is
// in. Language functions often share a name, such as "__init__", so theirs
// counts as one only within files of one base name. The rest of the path and
// the line are left out of that, since they differ between hosts and releases.
// Sort hands the names over to the finished tree.
class NameTable {
 public:
  using Steps = absl::InlinedVector<TreeStep, 2>;

  NameTable(const View& view, Spelling spelling)
      : view_(view), spelling_(spelling) {}

  // `text` is printable.
  uint32_t Add(std::string text) { return Add(std::move(text), "", ""); }
  // What `frame` is shown as, outermost function first. Never empty.
  Steps AddFrame(const Profile& profile, const Frame& frame);

  const std::string& text(uint32_t name) const {
    return entries_[EntryId(name)].text;
  }

  // Moves the names to `sorted`, and returns the place that each number got.
  std::vector<uint32_t> Sort(std::vector<CallTree::Name>& sorted) &&;

 private:
  using EntryId = StrongInt<struct NameEntryTag, uint32_t>;
  struct Entry : CallTree::Name {
    std::pair<absl::string_view, absl::string_view> key() const {
      return {text, file.empty() ? absl::string_view() : module};
    }
  };

  uint32_t Add(std::string function, absl::string_view suffix,
               absl::string_view module);
  TreeStep AddModuleOf(const Profile& profile, const Frame& frame);
  TreeStep AddLanguageFrame(const Profile& profile, const Frame& frame);

  View view_;
  Spelling spelling_;
  InternTable<EntryId, Entry> entries_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_NAME_TABLE_H_
