#ifndef CAIRN_USERSPACE_TOP_MAILBOX_H_
#define CAIRN_USERSPACE_TOP_MAILBOX_H_

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "userspace/base/unique_fd.h"
#include "userspace/recorder/absent_target.h"
#include "userspace/recorder/pipeline.h"

namespace cairn {

// Carries recordings and warnings to the thread that shows them, which waits
// for fd() and the keyboard at once. Thread-safe.
class Mailbox {
 public:
  struct Mail {
    std::deque<Recording> recordings;
    std::vector<std::string> warnings;
    // The latest, also if it was in earlier mail.
    std::optional<Diagnosis> diagnosis;
    bool is_last = false;
  };

  // Beyond `most_recordings`, the oldest would be out of view anyway.
  explicit Mailbox(size_t most_recordings);

  // Readable while there is mail.
  int fd() const { return bell_.get(); }

  void Send(Recording recording);
  void Warn(std::string warning);
  // It goes with the next mail.
  void Explain(std::optional<Diagnosis> diagnosis);
  void Close();
  Mail Take();

 private:
  const size_t most_recordings_;
  const UniqueFd bell_;
  std::mutex mutex_;
  Mail mail_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_MAILBOX_H_
