#ifndef CAIRN_TESTS_UNIT_FORMATS_TEST_PROFILES_H_
#define CAIRN_TESTS_UNIT_FORMATS_TEST_PROFILES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/support/raw_bytes.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn::test {

// Something of everything that a profile holds. golden/v1.cairn has the same,
// so this must not change.
Profile GoldenProfile();

// Profiles of different seeds share most of their modules and frames, and
// disagree on some names, paths, pids and rates.
Profile RandomProfile(uint32_t seed, bool with_times = false);

FrameId AddNamedFrame(Profile& profile, ModuleId module, uint64_t offset,
                      const std::string& name);
// Root first.
StackId AddStack(Profile& profile, const std::vector<FrameId>& frames);

// Every field of every row, a line to a row.
std::string Dump(const Profile& profile);
std::string FoldedText(const Profile& profile, const View& view = {});
Profile Merged(const std::vector<Profile>& inputs,
               MergeThreads threads = MergeThreads::kByName);
// Of any format.
absl::StatusOr<Profile> Import(const std::string& bytes);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_FORMATS_TEST_PROFILES_H_
