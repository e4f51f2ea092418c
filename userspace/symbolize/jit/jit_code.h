#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_CODE_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_CODE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "userspace/base/errors.h"
#include "userspace/elf/file_memo.h"
#include "userspace/modules/module_origin.h"
#include "userspace/symbolize/jit/jit_files.h"

namespace cairn {

// The pieces of code that have been at one address.
struct JitHistory {
  struct Piece {
    std::string name;
    int64_t time_ns;  // As in JitEntry.
    bool time_is_exact;
  };

  // The distinct names of what may have been there between two moments on the
  // monotonic clock, the newest first.
  std::vector<std::string> NamesBetween(int64_t from_ns, int64_t to_ns) const;

  std::vector<Piece> pieces;  // The oldest first.
  const char* source = "";
};

// "a", or "a or b" where it cannot be known which.
std::string JoinAlternatives(const std::vector<std::string>& names);

// Names one process's JIT code from the files in which its runtime lists that
// code: a jitdump, and a perf map (/tmp/perf-PID.map). A forked process
// inherits code, so the files of its ancestors are read too, each by a JitCode
// of its own.
//
// Each file is parsed once, as it grows. This keeps how far it has come, and
// each entry's address range, time and place in the file. Names are read only
// for the addresses that are asked about, and no descriptor is kept.
class JitCode {
 public:
  // A history for each of `addresses`, which ascend. It may leave out code that
  // had gone by `from_ns`. The jitdump is preferred.
  std::vector<JitHistory> Find(const JitProcess& process,
                               absl::Span<const uint64_t> addresses,
                               int64_t from_ns, const WarningSink& warn);

  uint64_t resident_bytes() const;

 private:
  struct File {
    const char* kind;
    absl::Status (*parse)(int fd, JitFileEnd end, JitListing& listing);
    JitListing listing;
    // As last parsed. They tell a file that has grown from one written anew.
    FileStamp stamp;
    std::string last_bytes;
  };
  struct Question {
    const JitProcess& process;
    absl::Span<const uint64_t> addresses;
    int64_t from_ns;
    // If not null, what `process` reported after it is left out.
    const JitFork* fork;
    const WarningSink& warn;
  };

  std::vector<JitHistory> Answer(const Question& question);
  // Begins each history with what the parent had there at the fork.
  void Inherit(const Question& question, std::vector<JitHistory>& histories);
  static void Consult(File& file, int fd, const Question& question,
                      std::vector<JitHistory>& histories);
  static absl::Status Update(File& file, int fd);
  // For each address, the entries that hold it, oldest first.
  static std::vector<std::vector<JitEntry>> Match(const File& file,
                                                  const Question& question);
  static bool Collect(const File& file, int fd, const Question& question,
                      std::vector<JitHistory>& histories);

  File dump_{"jitdump", ParseJitDump};
  File map_{"perf map", ParsePerfMap};
  std::unique_ptr<JitCode> parent_;
};

// For moments in this boot.
int64_t UnixToMonotonicNanos(int64_t unix_ns);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_CODE_H_
