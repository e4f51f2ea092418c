#include "userspace/formats/pprof/reader.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/code_importer.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/profile_fields.h"
#include "userspace/formats/pprof/sample_importer.h"
#include "userspace/formats/pprof/schema.h"

namespace cairn {
namespace pprof {
namespace {

// Builds a profile from a pprof file's fields. A sample refers to locations and
// strings, so it takes a pass for each kind of field. It remembers the thread
// that each set of labels stands for.
class Importer {
 public:
  Importer(ProfileFields& fields, TableBudget& budget, const WarningSink& warn)
      : fields_(fields), warn_(warn), code_(profile_, budget) {}

  Profile Run() {
    code_.ExpectLocations(fields_.count(ProfileField::kLocation));
    fields_.ForEach(ProfileField::kString, [&](auto s) { code_.AddString(s); });
    SampleImporter samples(ReadHeader());
    ReadFramePatterns();
    fields_.ForEach(ProfileField::kMapping,
                    [&](auto m) { code_.AddMapping(m); });
    fields_.ForEach(ProfileField::kFunction,
                    [&](auto m) { code_.AddFunction(m); });
    fields_.ForEach(ProfileField::kLocation,
                    [&](auto m) { code_.AddLocation(m); });
    fields_.ForEach(ProfileField::kSample,
                    [&](auto m) { AddSample(m, samples); });
    std::move(samples).Finish(profile_, warn_,
                              [&](uint64_t bytes) { code_.Spend(bytes); });
    return std::move(profile_);
  }

 private:
  struct Owner {
    ThreadId thread;
    bool is_runnable = false;
  };

  std::string TextAt(uint64_t index) {
    code_.Spend(profile_.text(code_.StringAt(index)).size());
    return std::string(profile_.text(code_.StringAt(index)));
  }

  SampleType TypeOf(absl::string_view message) {
    const Numbers fields = NumbersOf(message);
    return {TextAt(fields[ValueTypeField::kType]),
            TextAt(fields[ValueTypeField::kUnit])};
  }

  ImportedTypes ReadHeader() {
    if (fields_.count(ProfileField::kSampleType) > kMaxSampleTypes) {
      throw Refused(absl::OutOfRangeError(absl::StrCat(
          "it has more than the limit of ", kMaxSampleTypes, " sample types")));
    }
    ImportedTypes header;
    fields_.ForEach(ProfileField::kPeriodType, [&](auto message) {
      SampleType type = TypeOf(message);
      header.period_name = std::move(type.name);
      header.period_unit = std::move(type.unit);
    });
    fields_.ForEach(ProfileField::kSampleType, [&](auto message) {
      header.types.push_back(TypeOf(message));
    });
    if (header.types.empty()) throw Invalid("it has no sample types");
    const auto positive = [&](uint32_t field) {
      return std::max<int64_t>(0, fields_.number(field));
    };
    header.default_name =
        TextAt(fields_.number(ProfileField::kDefaultSampleType));
    header.period = positive(ProfileField::kPeriod);
    profile_.info.start_unix_ns = positive(ProfileField::kTimeNanos);
    profile_.info.duration_ns = positive(ProfileField::kDurationNanos);
    return header;
  }

  void ReadFramePatterns() {
    const std::string drop = TextAt(fields_.number(ProfileField::kDropFrames));
    if (drop.empty()) return;
    absl::StatusOr<FrameDropper> dropper = FrameDropper::Compile(
        drop, TextAt(fields_.number(ProfileField::kKeepFrames)));
    if (dropper.ok()) return code_.DropFrames(*std::move(dropper));
    warn_(
        absl::StrCat("all frames are kept, since its drop_frames or "
                     "keep_frames is no good: ",
                     dropper.status().message()));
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
                 values_.size() <= kMaxSampleTypes) {
        values_.push_back(number);
      }
    };
    ForEachField(message, add_number, [&](uint32_t field, auto bytes) {
      if (field == SampleField::kLabel) {
        if (labels_.size() == 3 * kMaxPprofLabels) {
          throw Invalid(absl::StrCat("a sample has more than the limit of ",
                                     kMaxPprofLabels, " labels"));
        }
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

  void AddSample(absl::string_view message, SampleImporter& samples) {
    SplitSample(message);
    if (values_.size() != samples.type_count()) {
      throw Invalid("a sample's values do not match the sample types");
    }
    const auto [known, is_new] = owners_.try_emplace(labels_);
    if (is_new) {
      code_.Spend(TableBudget::kSampleBytes +
                  labels_.size() * sizeof(uint64_t));
      known->second = OwnerOfLabels();
    }
    const Owner owner = known->second;
    code_.Spend(samples.Add(owner.thread, code_.StackOf(location_ids_),
                            owner.is_runnable, values_));
  }

  ProfileFields& fields_;
  const WarningSink& warn_;
  Profile profile_;
  CodeImporter code_;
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

absl::StatusOr<Profile> ReadPprof(ByteSource& source,
                                  const Messages& messages) {
  TableBudget budget(source);
  pprof::ProfileFields fields;
  RETURN_IF_ERROR(fields.Read(source, budget));
  try {
    return pprof::Importer(fields, budget, messages.warn).Run();
  } catch (const pprof::Refused& refused) {
    return refused.status;
  } catch (const pprof::Invalid& invalid) {
    return fields.Damaged(invalid.what());
  } catch (const protozero::exception&) {
    return fields.Damaged();
  }
}

}  // namespace cairn
