#ifndef CAIRN_USERSPACE_AGENT_PUBLISHER_H_
#define CAIRN_USERSPACE_AGENT_PUBLISHER_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "userspace/agent/http/scrapes.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/memory_limit.h"
#include "userspace/agent/metrics.h"
#include "userspace/recorder/pipeline.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {

// An interval's recording, or a copy of how far it has come.
struct Batch {
  Recording recording;
  std::vector<Sample> timed_samples;
  bool is_closed = true;
};

struct PublisherOptions {
  LabelSet labels;
  SymbolizerOptions naming;
  MemoryLimit memory;
  size_t most_waiting = 8;
  // Says whether the profile was stored. May be empty.
  std::function<bool(absl::string_view raw_profile, int64_t start_unix_ns)>
      store;
};

// Takes the agent's profiles from the sampling thread, symbolizes them, stores
// them, and feeds them to the HTTP requests that wait for one (see Scrapes). It
// does so on a thread of its own, so that neither DWARF nor a disk holds up
// sampling. That thread sleeps until there is a batch in the queue, which is
// bounded. The symbolizer is kept between profiles, for the sake of its caches.
class Publisher {
 public:
  Publisher(PublisherOptions options, Scrapes& scrapes, Metrics& metrics);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  // Finishes what was submitted.
  ~Publisher();

  // Never waits for the thread. If too many wait for it, the oldest is dropped.
  void Submit(Batch batch);

 private:
  std::optional<Batch> TakeNext();
  void Publish(Batch batch);
  void Name(Profile& profile, const ModuleOrigins& origins, bool is_closed);
  void Store(Profile& profile, uint64_t samples);
  // Needs the lock.
  void Lose(const ProfileInfo& info, uint64_t samples, const char* cause);

  const PublisherOptions options_;
  Scrapes& scrapes_;
  Metrics& metrics_;
  Symbolizer symbolizer_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> waiting_;
  // How many samples were lost with dropped profiles, by cause. The next
  // profile that is stored reports them.
  std::map<std::string, uint64_t> lost_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUBLISHER_H_
