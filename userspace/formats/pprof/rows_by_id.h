#ifndef CAIRN_USERSPACE_FORMATS_PPROF_ROWS_BY_ID_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_ROWS_BY_ID_H_

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace cairn::pprof {

// A file that is well-formed protobuf and no good as a profile. Like
// protozero's exceptions, it does not leave ReadPprof.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The same for any other reason to stop, such as a limit.
struct Refused : std::exception {
  explicit Refused(absl::Status why) : status(std::move(why)) {}
  absl::Status status;
};

// One table of a pprof file that is being read, for lookup by the file's own
// ids. These may be any numbers but 0. They nearly always count up from 1, so
// such rows go in a vector, and only the others in a hash map.
template <typename Row>
class RowsById {
 public:
  explicit RowsById(const char* noun) : noun_(noun) {}

  void Reserve(size_t count) { counted_.reserve(count); }

  void Add(uint64_t id, Row row) {
    if (id == 0 || Find(id) != nullptr) {
      throw Invalid(absl::StrCat(noun_, " id ", id, " is zero or repeated"));
    }
    if (id == counted_.size() + 1) {
      counted_.push_back(std::move(row));
    } else {
      others_.emplace(id, std::move(row));
    }
  }

  Row* Find(uint64_t id) {
    if (id - 1 < counted_.size()) return &counted_[id - 1];
    if (others_.empty()) return nullptr;
    const auto found = others_.find(id);
    return found == others_.end() ? nullptr : &found->second;
  }

  Row& At(uint64_t id) {
    Row* row = Find(id);
    if (row == nullptr)
      throw Invalid(absl::StrCat("there is no ", noun_, " ", id));
    return *row;
  }

 private:
  const char* noun_;
  std::vector<Row> counted_;
  absl::flat_hash_map<uint64_t, Row> others_;
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_ROWS_BY_ID_H_
