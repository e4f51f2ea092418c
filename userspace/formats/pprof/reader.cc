#include "userspace/formats/pprof/reader.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/code_importer.h"
#include "userspace/formats/pprof/columns.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/profile/sample_total.h"

namespace cairn {
namespace pprof {
namespace {

constexpr size_t kMaxSampleTypes = 1024;

// Builds a profile from one pprof message in memory. Its fields may come in any
// order, and a sample refers to locations and strings, so it takes a pass for
// each kind of field. It remembers the thread that each set of labels stands
// for.
class Importer {
 public:
  explicit Importer(absl::string_view bytes) : bytes_(bytes), code_(profile_) {}

  Profile Run() {
    const Numbers fields = Survey();
    code_.ExpectLocations(location_count_);
    Pass(ProfileField::kString, [&](auto text) { code_.AddString(text); });
    ReadHeader(fields);
    Pass(ProfileField::kMapping, [&](auto m) { code_.AddMapping(m); });
    Pass(ProfileField::kFunction, [&](auto m) { code_.AddFunction(m); });
    Pass(ProfileField::kLocation, [&](auto m) { code_.AddLocation(m); });
    Pass(ProfileField::kSample, [&](auto m) { AddSample(m); });
    return std::move(profile_);
  }

  // Of the last field that was whole.
  size_t offset() const { return offset_; }

 private:
  struct Owner {
    ThreadId thread;
    bool is_runnable = false;
  };

  // Fields of a kind mostly come together, so a pass need not see the others.
  Numbers Survey() {
    size_t end = 0;
    return NumbersOf(bytes_, [&](uint32_t field, absl::string_view message) {
      location_count_ += field == ProfileField::kLocation;
      offset_ = std::exchange(end, message.end() - bytes_.begin());
      if (field >= extents_.size()) return;
      const char* first =
          extents_[field].empty() ? &bytes_[offset_] : extents_[field].data();
      extents_[field] = absl::string_view(first, message.end() - first);
    });
  }

  template <typename Visit>
  void Pass(uint32_t wanted, Visit visit) {
    NumbersOf(extents_[wanted], [&](uint32_t field, absl::string_view message) {
      offset_ = message.data() - bytes_.data();
      if (field == wanted) visit(message);
    });
  }

  std::string TextAt(uint64_t index) const {
    return std::string(profile_.text(code_.StringAt(index)));
  }

  ValueType TypeOf(absl::string_view message) const {
    const Numbers fields = NumbersOf(message);
    return {TextAt(fields[ValueTypeField::kType]),
            TextAt(fields[ValueTypeField::kUnit])};
  }

  void ReadHeader(const Numbers& fields) {
    SampleTypes header;
    Pass(ProfileField::kPeriodType,
         [&](auto message) { header.period_type = TypeOf(message); });
    Pass(ProfileField::kSampleType, [&](auto message) {
      if (++type_count_ > kMaxSampleTypes)
        throw Invalid("too many sample types");
      header.types.push_back(TypeOf(message));
    });
    if (header.types.empty()) throw Invalid("it has no sample types");
    const auto positive = [&](uint32_t field) {
      return std::max<int64_t>(0, fields[field]);
    };
    header.default_type = TextAt(fields[ProfileField::kDefaultSampleType]);
    header.period = positive(ProfileField::kPeriod);
    columns_ = ChooseColumns(header, profile_.info);
    profile_.info.start_unix_ns = positive(ProfileField::kTimeNanos);
    profile_.info.duration_ns = positive(ProfileField::kDurationNanos);
  }

  // Repeated numbers come packed or one by one.
  void SplitSample(absl::string_view message) {
    location_ids_.clear();
    values_.clear();
    labels_.clear();
    const auto add_number = [&](uint32_t field, uint64_t number) {
      if (field == SampleField::kLocationId &&
          location_ids_.size() <= kMaxStackDepth) {
        location_ids_.push_back(number);
      } else if (field == SampleField::kValue &&
                 values_.size() <= type_count_) {
        values_.push_back(number);
      }
    };
    ForEachField(message, add_number, [&](uint32_t field, auto bytes) {
      if (field == SampleField::kLabel) {
        const Numbers label = NumbersOf(bytes);
        labels_.insert(labels_.end(),
                       {label[LabelField::kKey], label[LabelField::kText],
                        label[LabelField::kNumber]});
      } else if (field < SampleField::kLabel) {
        for (const char* at = bytes.begin(); at != bytes.end();) {
          add_number(field, protozero::decode_varint(&at, bytes.end()));
        }
      }
    });
  }

  Owner OwnerOfLabels() {
    Owner owner;
    Thread thread;
    std::map<absl::string_view, std::pair<StringId, StringId>> others;
    for (size_t i = 0; i < labels_.size(); i += 3) {
      const StringId key_id = code_.StringAt(labels_[i]);
      const StringId text = code_.StringAt(labels_[i + 1]);
      const absl::string_view key = profile_.text(key_id);
      if (text == StringId()) {
        if (key == kPidLabel) thread.pid = labels_[i + 2];
        if (key == kTidLabel) thread.tid = labels_[i + 2];
      } else if (key == kProcessLabel || key == "comm") {
        thread.process_name = text;
      } else if (key == kThreadLabel || key == "thread_name") {
        thread.thread_name = text;
      } else if (key == kStateLabel) {
        owner.is_runnable =
            profile_.text(text) == RowOf(SampleKind::kRunnable).name;
      } else {
        others[key] = {key_id, text};
      }
    }
    for (const auto& [key, label] : others) thread.labels.push_back(label);
    owner.thread = profile_.threads.Intern(std::move(thread));
    return owner;
  }

  void AddSample(absl::string_view message) {
    SplitSample(message);
    if (values_.size() != type_count_) {
      throw Invalid("a sample's values do not match the sample types");
    }
    if (std::ranges::max(values_) > INT64_MAX) {
      throw Invalid(
          "a value is negative, as in a difference; give both profiles to "
          "'cairn diff'");
    }
    const auto [known, is_new] = owners_.try_emplace(labels_);
    if (is_new) known->second = OwnerOfLabels();
    const Owner owner = known->second;

    Sample sample{owner.thread, code_.StackOf(location_ids_)};
    for (const Columns& columns : columns_) {
      const bool is_cpu = columns.kind == SampleKind::kCpu;
      if (!columns.Fill(values_, is_cpu ? profile_.info.period : 0, sample) ||
          !total_.Add(sample).ok()) {
        throw Invalid("the values add up to more than the limit of 2^63 - 1");
      }
      if (sample.kind == SampleKind::kBlocked && owner.is_runnable) {
        sample.kind = SampleKind::kRunnable;
      }
      if (sample.count > 0) profile_.AddSample(sample);
    }
  }

  absl::string_view bytes_;
  size_t offset_ = 0;
  std::array<absl::string_view, ProfileField::kLast + 1> extents_;  // By field.
  Profile profile_;
  CodeImporter code_;
  size_t location_count_ = 0;
  size_t type_count_ = 0;
  std::vector<Columns> columns_;
  SampleTotal total_;
  absl::flat_hash_map<std::vector<uint64_t>, Owner> owners_;
  // Of one sample. A label is three numbers: key, text and number.
  std::vector<uint64_t> location_ids_;
  std::vector<uint64_t> values_;
  std::vector<uint64_t> labels_;
};

}  // namespace
}  // namespace pprof

// The format has no magic number. Its empty first string makes it no text.
bool LooksLikePprof(absl::string_view head) {
  const auto is_binary = [](char c) { return static_cast<uint8_t>(c) < '\t'; };
  if (std::ranges::none_of(head, is_binary)) return false;
  int fields = 0;
  try {
    for (protozero::pbf_reader reader(head.data(), head.size()); reader.next();
         reader.skip(), ++fields) {
      const bool is_message = reader.tag() <= pprof::ProfileField::kString ||
                              reader.tag() == pprof::ProfileField::kPeriodType;
      const bool has_length =
          reader.wire_type() == protozero::pbf_wire_type::length_delimited;
      if (reader.tag() > pprof::ProfileField::kLast ||
          (is_message && !has_length)) {
        return false;
      }
    }
  } catch (const protozero::end_of_buffer_exception&) {
    // The head may end anywhere.
    return fields > 0 || head[0] == (pprof::ProfileField::kSample << 3 | 2);
  } catch (const protozero::exception&) {
    return false;
  }
  return true;
}

absl::StatusOr<Profile> ReadPprof(ByteSource& source) {
  const absl::string_view bytes = source.Read(kMaxPprofBytes + 1);
  RETURN_IF_ERROR(source.status());
  if (bytes.size() > kMaxPprofBytes) {
    return absl::OutOfRangeError(
        absl::StrCat("it is larger than the limit of ", kMaxPprofBytes >> 20,
                     " MiB for uncompressed pprof data"));
  }
  pprof::Importer importer(bytes);
  const auto refuse = [&](absl::string_view why) {
    return absl::DataLossError(absl::StrCat(
        "bad pprof data at or after offset ", importer.offset(), ": ", why));
  };
  try {
    return importer.Run();
  } catch (const pprof::Invalid& invalid) {
    return refuse(invalid.what());
  } catch (const protozero::exception&) {
    return refuse("it is damaged or cut short");
  }
}

}  // namespace cairn
