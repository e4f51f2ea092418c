#include "userspace/formats/pprof/profile_fields.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/rows_by_id.h"

namespace cairn::pprof {
namespace {

constexpr size_t kBlockBytes = 64 << 10;
constexpr size_t kLongestFieldHead = 20;  // A tag, and a length or a number.
constexpr size_t kExtentBytes = 1 << 20;

uint64_t MemoryOfField(uint32_t field, uint64_t size) {
  switch (field) {
    case ProfileField::kSample:
      // Samples add up, so most take none once their extent is dropped.
      return size > kExtentBytes ? size : 0;
    case ProfileField::kMapping:
    case ProfileField::kLocation:
      return size + TableBudget::kFrameBytes;
    default:
      // The extent and the string are two copies.
      return 2 * size + TableBudget::kStringBytes;
  }
}

}  // namespace

absl::Status ProfileFields::Read(ByteSource& source, TableBudget& budget) {
  RETURN_IF_ERROR(CheckLimits(source.known_size()));
  // A field's length may be false, so it is charged once it has all arrived.
  uint64_t memory_of_last = 0;
  while (true) {
    const absl::string_view ahead =
        source.Peek(kBlockBytes + kLongestFieldHead);
    RETURN_IF_ERROR(source.status());
    if (ahead.empty()) break;
    const uint64_t start = bytes_.size();
    const size_t size = std::min(ahead.size(), kBlockBytes);
    uint64_t memory = 0;
    while (next_ < start + size) {
      ByteReader in(ahead.substr(next_ - start));
      memory += std::exchange(memory_of_last, Survey(in));
      if (!in.ok()) return Damaged();
    }
    RETURN_IF_ERROR(bytes_.Write(source.Read(size)));
    RETURN_IF_ERROR(CheckLimits(bytes_.size()));
    RETURN_IF_ERROR(budget.Spend(memory));
  }
  return next_ == bytes_.size() ? budget.Spend(memory_of_last) : Damaged();
}

uint64_t ProfileFields::Survey(ByteReader& in) {
  using Wire = protozero::pbf_wire_type;
  const uint64_t tag = in.Uleb128();
  const uint64_t field = tag >> 3;
  const auto wire = static_cast<Wire>(tag & 7);
  uint64_t number = 0;
  uint64_t size = 0;
  if (wire == Wire::varint) {
    number = in.Uleb128();
  } else if (wire == Wire::length_delimited) {
    size = std::min<uint64_t>(in.Uleb128(), UINT32_MAX);
  } else if (wire == Wire::fixed32 || wire == Wire::fixed64) {
    size = wire == Wire::fixed32 ? 4 : 8;
  } else {
    in.Fail();
  }
  if (field == 0) in.Fail();
  offset_ = std::exchange(next_, next_ + in.position() + size);
  if (field >= kinds_.size()) return 0;

  Kind& kind = kinds_[field];
  if (wire == Wire::varint) kind.number = number;
  if (wire != Wire::length_delimited) return 0;
  ++kind.count;
  if (kind.extents.empty() ||
      next_ - kind.extents.back().begin > kExtentBytes) {
    kind.extents.push_back({offset_});
  }
  kind.extents.back().end = next_;
  return MemoryOfField(field, size);
}

absl::Status ProfileFields::CheckLimits(uint64_t size) const {
  if (size > kMaxPprofBytes) {
    return absl::OutOfRangeError(
        absl::StrCat("it is larger than the limit of ", kMaxPprofBytes >> 20,
                     " MiB for uncompressed pprof data"));
  }
  if (count(ProfileField::kString) + count(ProfileField::kMapping) +
          count(ProfileField::kFunction) + count(ProfileField::kLocation) >
      kMaxPprofRows) {
    return absl::OutOfRangeError(
        absl::StrCat("it has more than the limit of ", kMaxPprofRows,
                     " strings, mappings, functions and locations"));
  }
  return absl::OkStatus();
}

std::string ProfileFields::Load(const Extent& extent) const {
  absl::StatusOr<std::string> bytes =
      bytes_.Read(extent.begin, extent.end - extent.begin);
  if (!bytes.ok()) throw Refused(bytes.status());
  return *std::move(bytes);
}

absl::Status ProfileFields::Damaged(absl::string_view why) const {
  return absl::DataLossError(
      absl::StrCat("bad pprof data at or after offset ", offset_, ": ", why));
}

}  // namespace cairn::pprof
