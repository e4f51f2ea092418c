#include "userspace/symbolize/jit/jit_hints.h"

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/profile/language_frames.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

struct JitRuntime {
  // How the name of its process, or of a file in its stacks, starts.
  const char* program;
  const char* library;
  const char* advice;
};

constexpr JitRuntime kJitRuntimes[] = {
    {"node", "libnode",
     "run node with --perf-basic-prof (add --interpreted-frames-native-stack "
     "for interpreted functions)"},
    {"java", "libjvm",
     "run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit, or run jcmd PID Compiler.perfmap before the "
     "recording ends"},
    {"dotnet", "libcoreclr",
     "run it with DOTNET_PerfMapEnabled=1, and from .NET 10 also "
     "DOTNET_PerfMapStubGranularity=2"},
    {"deno", "deno", "run deno with --v8-flags=--perf-basic-prof"},
    {"chrom", "chrom", "run it with --no-sandbox --js-flags=--perf-basic-prof"},
    {"beam", "beam", "run erl with +JPperf true"},
    {"ruby", "libruby", "run ruby 3.3 or later with --yjit-perf"},
    {"php", "libphp", "run php with -d opcache.jit_debug=16"},
    {"julia", "libjulia", "run it with ENABLE_JITPROFILING=1"},
    {"wasmtime", "libwasmtime", "run wasmtime with --profile=perfmap"},
};

const char* AdviceFor(const Profile& profile, const Sample& sample,
                      absl::string_view process) {
  for (const JitRuntime& runtime : kJitRuntimes) {
    if (absl::StartsWith(process, runtime.program)) return runtime.advice;
  }
  for (const FrameId frame : profile.FramesOf(sample.stack)) {
    const absl::string_view file =
        profile.modules[profile.frames[frame].module].basename();
    for (const JitRuntime& runtime : kJitRuntimes) {
      if (absl::StartsWith(file, runtime.library) || file == runtime.program) {
        return runtime.advice;
      }
    }
  }
  return nullptr;
}

// By stack: whether it has an unnamed frame in mostly unnamed JIT code.
std::vector<bool> StacksWithUnnamedJit(const Profile& profile) {
  std::vector<bool> is_runner(profile.frames.size());
  for (const Stack& stack : profile.stacks) {
    if (!IsBelowRunner(profile, stack)) continue;
    is_runner[profile.stacks[stack.parent].frame.value()] = true;
  }
  std::vector<int64_t> unnamed_less_named(profile.modules.size());
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    const Frame& frame = profile.frames[FrameId(i)];
    if (profile.modules[frame.module].kind != ModuleKind::kJit) continue;
    unnamed_less_named[frame.module.value()] +=
        frame.names.lines.empty() && !is_runner[i] ? 1 : -1;
  }
  std::vector<bool> has_unnamed(profile.stacks.size());
  // Under some languages' frames, generated code needs no name of its own.
  std::vector<bool> covers;
  covers.reserve(profile.modules.size());
  for (const Module& module : profile.modules)
    covers.push_back(HasFramesForBuiltIns(module.path));
  std::vector<bool> is_covered(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    const Frame& frame = profile.frames[stack.frame];
    is_covered[i] =
        is_covered[stack.parent.value()] || covers[frame.module.value()];
    if (is_covered[i]) continue;
    has_unnamed[i] = has_unnamed[stack.parent.value()] ||
                     (frame.names.lines.empty() &&
                      unnamed_less_named[frame.module.value()] > 0);
  }
  return has_unnamed;
}

}  // namespace

std::vector<std::string> JitHints(const Profile& profile) {
  const std::vector<bool> has_unnamed = StacksWithUnnamedJit(profile);
  struct OfProcess {
    const char* advice = nullptr;
    uint64_t unnamed = 0;
    uint64_t in_language = 0;
  };
  std::vector<bool> has_language(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    has_language[i] = has_language[stack.parent.value()] ||
                      IsLanguageFrame(profile, stack.frame);
  }
  std::map<absl::string_view, OfProcess> by_process;
  for (const Sample& sample : profile.samples) {
    const uint32_t stack = sample.stack.value();
    if (!has_unnamed[stack] && !has_language[stack]) continue;
    const absl::string_view process =
        profile.text(profile.threads[sample.thread].process_name);
    auto& [advice, unnamed, in_language] = by_process[process];
    if (has_language[stack]) in_language += sample.count;
    if (!has_unnamed[stack]) continue;
    unnamed += sample.count;
    if (advice == nullptr) advice = AdviceFor(profile, sample, process);
  }
  std::vector<std::string> hints;
  for (const auto& [process, seen] : by_process) {
    const auto& [advice, unnamed, in_language] = seen;
    // A runtime that cairn reads has a little code that is no function's.
    if (unnamed <= in_language / 20) continue;
    hints.push_back(absl::StrCat(
        "JIT frames of ", process, " have no names: ",
        advice != nullptr
            ? advice
            : "have its runtime write /tmp/perf-PID.map or a jitdump"));
  }
  return hints;
}

}  // namespace cairn
