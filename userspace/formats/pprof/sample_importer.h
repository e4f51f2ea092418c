#ifndef CAIRN_USERSPACE_FORMATS_PPROF_SAMPLE_IMPORTER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_SAMPLE_IMPORTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "userspace/base/errors.h"
#include "userspace/profile/profile.h"

namespace cairn::pprof {

// Turns the values of a pprof file's samples into those of a profile. Whether a
// column means what one of cairn's metrics does depends on its values as well
// as its name: "samples" counts CPU samples only if "cpu" is in step with it.
// So this first sums the values by thread and stack, and decides at the end.
// Like the rest of the importer, it throws Invalid.
class SampleImporter {
 public:
  // `header` is the file's own: its types have only a name and a unit, and
  // there is at least one.
  explicit SampleImporter(ImportedTypes header);

  size_t type_count() const { return header_.types.size(); }

  // `values` are two's complement. Returns how much more memory that took.
  uint64_t Add(ThreadId thread, StackId stack, bool is_runnable,
               absl::Span<const uint64_t> values);

  // Gives `profile` its samples, its event and its imported types. `spend` is
  // told of the memory that the samples take.
  void Finish(Profile& profile, const WarningSink& warn,
              absl::FunctionRef<void(uint64_t)> spend) &&;

 private:
  using Owner = std::tuple<ThreadId, StackId, bool>;
  using Column = std::optional<size_t>;
  // Which columns make one kind of sample.
  struct Source {
    SampleKind kind;
    Column count;
    Column weight;
    bool is_negative = false;
  };

  int64_t value(size_t row, size_t column) const {
    return values_[row * type_count() + column];
  }
  // The first column of one of these names that no metric has taken yet. The
  // unit "nanoseconds" stands for any of time.
  Column Find(absl::Span<const absl::string_view> names,
              absl::string_view unit) const;
  void Take(Column column, Metric metric, SampleType::Part part);
  // The clock's period that the header states, in nanoseconds; 0 if it states
  // none that could be true.
  uint64_t StatedPeriod() const;
  // The least weight of one sample, if the two columns are 0 in the same rows.
  std::optional<uint64_t> LeastPeriod(size_t count, size_t weight) const;
  bool IsOneRate(size_t count, size_t weight, uint64_t period) const;

  void ChooseCpu(ProfileInfo& info);
  // Whether samples without CPU time were taken by a clock, such as the wall's.
  bool CountsAnotherClock() const;
  // If the period names an event, such as page faults, it becomes the
  // profile's. Returns the column that counts those, if there is one.
  Column ChooseEvent(size_t count, ProfileInfo& info) const;
  void ChooseWaits();
  void ChooseCallsAndHeap();
  void ChooseOthers(ImportedTypes& imported, const WarningSink& warn);
  uint64_t SamplesBehindObjects(const Sample& objects, size_t row) const;
  Sample SampleOf(const Source& source, size_t row, uint64_t period) const;

  ImportedTypes header_;
  std::vector<bool> is_taken_;
  std::vector<Source> sources_;
  absl::flat_hash_map<Owner, size_t> rows_;
  std::vector<Owner> owners_;    // By row.
  std::vector<int64_t> values_;  // Row after row.
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_SAMPLE_IMPORTER_H_
