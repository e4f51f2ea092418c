// The JavaScript engine of Node.

#include <re2/re2.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/runtimes/runtime_builds.h"
#include "userspace/runtimes/v8/engine.h"

namespace cairn {
namespace {

class V8 : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_V8; }
  absl::string_view module_path() const override { return "[javascript]"; }
  bool is_on_native_stack() const override { return true; }

  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    absl::StatusOr<std::optional<v8::Layout>> read = v8::ReadLayout(file);
    if (!read.ok()) {
      return RuntimeBuild{.refusal = std::string(read.status().message())};
    }
    std::optional<v8::Layout>& layout = *read;
    if (!layout) return std::nullopt;
    return RuntimeBuild{
        .attach = [shared = std::make_shared<const v8::Layout>(
                       *std::move(layout))](const LoadedRuntime& code) {
          return std::make_unique<v8::Engine>(shared, code.file->binary);
        }};
  }

  // Builtins that do a function's own work, such as looking up a property,
  // stay.
  bool IsStandardLibrary(absl::string_view /*function*/,
                         absl::string_view file) const override {
    return absl::StartsWith(file, "node:");
  }

  bool IsDispatch(absl::string_view function) const override {
    static const LazyRE2 kDispatch = {
        "Builtins_(JS(Construct|RunMicrotasks)?Entry\\w*|Interpreter\\w+|"
        "Baseline\\w+|\\w+Handler|CEntry_\\w+|AdaptorWith\\w+|CallApi\\w+|"
        "JS(Builtins)?ConstructStub\\w*|(Call|Construct)(Function|"
        "BoundFunction|"
        "Varargs|ForwardVarargs|WithSpread|WithArrayLike)?(_\\w+)?)|"
        "v8::internal::(Execution::\\w+|\\(anonymous namespace\\)::Invoke\\w*)"
        "(\\(.*)?"};
    return RE2::FullMatch(std::string(function), *kDispatch);
  }

  // Node's own modules are built in, from lib/ in its source tree.
  std::string SourcePath(absl::string_view /*function*/,
                         absl::string_view file) const override {
    if (!absl::ConsumePrefix(&file, "node:")) return std::string(file);
    return absl::StrCat("lib/", file, ".js");
  }
};

}  // namespace

const Runtime& V8Runtime() {
  static const V8 kV8;
  return kV8;
}

}  // namespace cairn
