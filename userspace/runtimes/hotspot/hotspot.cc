// The Java virtual machine of OpenJDK.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "userspace/runtimes/hotspot/jvm.h"
#include "userspace/runtimes/runtime_builds.h"

namespace cairn {
namespace {

class HotSpot : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_HOTSPOT; }
  absl::string_view module_path() const override { return "[java]"; }
  bool is_on_native_stack() const override { return true; }

  // Only a running JVM tells its version.
  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    std::optional<hotspot::Exports> exports = hotspot::FindExports(file);
    const auto text =
        std::ranges::find_if(file.segments(), &Segment::executable);
    if (!exports || text == file.segments().end()) return std::nullopt;
    const uint64_t shift = text->offset.value() - text->address.value();
    return RuntimeBuild{.attach = [shift, exports = *std::move(exports)](
                                      const LoadedRuntime& code) {
      return std::make_unique<hotspot::Jvm>(
          exports, code.start.value() - code.offset.value() + shift);
    }};
  }

  // The JVM's own functions say what it was doing, so they all stay.
  bool IsStandardLibrary(absl::string_view function,
                         absl::string_view /*file*/) const override {
    static const LazyRE2 kPackages = {R"(^(java|javax|jdk|sun|com\.sun)\.)"};
    return RE2::PartialMatch(std::string(function), *kPackages);
  }

  bool IsDispatch(absl::string_view /*function*/) const override {
    return false;
  }

  // A class keeps only its file's base name. The folders are its package's.
  std::string SourcePath(absl::string_view function,
                         absl::string_view file) const override {
    const absl::string_view holder = function.substr(0, function.rfind('.'));
    const absl::string_view package = holder.substr(0, holder.rfind('.') + 1);
    return absl::StrCat(absl::StrReplaceAll(package, {{".", "/"}}), file);
  }
};

}  // namespace

const Runtime& HotSpotRuntime() {
  static const HotSpot kHotSpot;
  return kHotSpot;
}

}  // namespace cairn
