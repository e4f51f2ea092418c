#ifndef CAIRN_USERSPACE_RUNTIMES_RUNTIME_H_
#define CAIRN_USERSPACE_RUNTIMES_RUNTIME_H_

// The interface between cairn and each language runtime that it knows.

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/elf/elf_file.h"
#include "userspace/events/runtime_events.h"

namespace cairn {

class VirtualMachine;
struct LoadedRuntime;

// What is known of a binary that holds a runtime.
struct RuntimeBuild {
  void SetLoop(const ElfFile& file, ElfAddress start, uint64_t size);

  // The walker tells a runtime's version from its memory alone. Its frames
  // count only if it arrived at one of these variants.
  std::bitset<256> variants;
  // For a runtime that compiles to machine code, in place of variants: makes
  // what reads one process.
  std::function<std::unique_ptr<VirtualMachine>(const LoadedRuntime&)> attach;
  // If there is neither: what the build is, and which ones would do.
  std::string refusal;
  // The code of the interpreter's loop; empty if no symbol gives it.
  FileOffset loop_start;
  uint64_t loop_size = 0;
  // Whether the loop may go on in a second native call of itself.
  bool loop_reenters = false;
  // Whether the loop jumps to generated code, which then has the loop's frame.
  bool loop_jumps_to_jit = false;
  // If it calls generated code instead, and that has one size of frame: the
  // bytes that it pushes as it is entered.
  int32_t jit_frame_size = 0;
  // For an interpreter whose state no thread's storage leads to, so that BPF
  // must be taught; see cairn_taught_place. It has one variant.
  using Globals = std::array<ElfAddress, 2>;
  std::optional<Globals> globals;
  // Or numbers that its walker is faster with.
  std::optional<std::array<uint64_t, 2>> hints;
};

struct RuntimeFunction {
  // Positions from the end of the range before are on this line; 0 for none.
  struct LineRange {
    uint32_t end = 0;
    uint32_t line = 0;
  };

  // A position below 0 is that of a function that has not begun.
  uint32_t LineAt(int32_t position) const;

  std::string name;
  std::string file;
  uint32_t first_line = 0;
  std::vector<LineRange> lines;
  bool positions_are_lines = false;
};

// For names of one byte a character. One that was cut ends in an ellipsis.
std::string TextOf(const Definition::Part& part);

// Whether a native function has one of these names. A final `*` stands for any
// ending.
bool IsNamedIn(absl::string_view function,
               absl::Span<const absl::string_view> patterns);

// For RuntimeFrame::function_id. Each call gives another.
uint64_t NewFunctionId();

// One language runtime. It has no state: RuntimeBuilds holds what it says of
// each binary, and RuntimeStacks what it says of each process.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual cairn_runtime_id id() const = 0;
  // The path of the module that its frames are in, such as "[python]".
  virtual absl::string_view module_path() const = 0;
  // Whether the native walk finds its frames, so that they end where that does.
  virtual bool is_on_native_stack() const { return false; }

  // Whether its built-in functions have language frames, so that a native frame
  // without a name adds nothing below one.
  virtual bool has_frames_for_built_ins() const { return false; }

  // By its contents, never by its name. It is asked of every binary in every
  // sampled process, so it reads little.
  virtual std::optional<RuntimeBuild> Recognize(const ElfFile& file) const = 0;
  // Only interpreters send definitions.
  virtual RuntimeFunction Decode(const Definition& /*definition*/) const {
    return {};
  }
  // Whether a native function of this name only passes control between the
  // language's functions and what they call.
  virtual bool IsDispatch(absl::string_view function) const = 0;
  // Whether a function of the language comes with the runtime.
  virtual bool IsStandardLibrary(absl::string_view function,
                                 absl::string_view file) const = 0;
  // The path of a function's source, from the file name that its frames have.
  // A relative one counts from the top of a source tree.
  virtual std::string SourcePath(absl::string_view /*function*/,
                                 absl::string_view file) const {
    return std::string(file);
  }
};

// Each runtime's folder defines one, such as PythonRuntime().
#define CAIRN_DECLARE_RUNTIME(name, Name, NAME) const Runtime& Name##Runtime();
CAIRN_RUNTIMES(CAIRN_DECLARE_RUNTIME)

absl::Span<const Runtime* const> AllRuntimes();
// Null if this release knows no such runtime.
const Runtime* RuntimeWithId(uint8_t id);
const Runtime* RuntimeOfModule(absl::string_view module_path);
// False for a module that is no runtime's.
bool HasFramesForBuiltIns(absl::string_view module_path);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_RUNTIME_H_
