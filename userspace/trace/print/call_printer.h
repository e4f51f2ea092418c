#ifndef CAIRN_USERSPACE_TRACE_PRINT_CALL_PRINTER_H_
#define CAIRN_USERSPACE_TRACE_PRINT_CALL_PRINTER_H_

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/profile.h"
#include "userspace/query/frames/stack_mixer.h"
#include "userspace/symbolize/symbolizer.h"
#include "userspace/trace/find/traced_function.h"
#include "userspace/trace/print/value_printer.h"

namespace cairn {

struct Call {
  Sample sample;
  std::string payload;
};

struct CallingThread {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string name;
};

// Calls, with the rows that the recording's tables gained since the last batch.
struct CallBatch {
  std::vector<Call> calls;
  std::vector<Module> modules;
  std::vector<Frame> frames;
  // Language frames come with names. The ids in `frames` are those of this
  // profile's strings and functions.
  Profile names;
  std::vector<Stack> stacks;
  std::vector<CallingThread> threads;
  ModuleOrigins origins;  // Of all modules.
  int64_t start_unix_ns = 0;
};

// Prints traced calls, each with its arguments and its symbolized stack. Print
// runs in the background while the recording's tables go on growing, so this
// keeps its own copy of them, and each batch brings the rows that are new. It
// caches the text of recent stacks, and remembers which reasons for an unknown
// value it has explained, so as to warn of each once. For one thread at a time.
class CallPrinter {
 public:
  // `functions` and `out` outlive this.
  CallPrinter(const std::vector<TracedFunction>& functions, Notation notation,
              const SymbolizerOptions& naming, ByteSink& out);

  // For the next Print, which must not be running.
  CallBatch MakeBatch(std::vector<Call> calls, const Profile& recording,
                      ModuleOrigins origins) const;
  absl::Status Print(const CallBatch& batch);

 private:
  void AppendCall(const Call& call, std::string& text);
  std::string Arguments(const TracedFunction& function,
                        const cairn_call_payload& payload);
  const std::string& Callers(const Sample& sample);

  const std::vector<TracedFunction>& functions_;
  Notation notation_;
  WarningSink warn_;
  Symbolizer symbolizer_;
  ByteSink& out_;
  Profile tables_;
  StackMixer mixer_;
  std::vector<CallingThread> threads_;
  cairn_call_payload payload_{};
  absl::flat_hash_map<std::pair<StackId, StopReason>, std::string> callers_;
  std::set<Gap> explained_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_PRINT_CALL_PRINTER_H_
