#include "userspace/agent/agent.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/agent/cgroup_labeler.h"
#include "userspace/agent/container_names.h"
#include "userspace/agent/http/routes.h"
#include "userspace/agent/publisher.h"
#include "userspace/agent/push/pusher.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// No longer than the shortest scrape, so that each one's end is seen in time.
constexpr int64_t kLongestWaitNs = kNanosPerSecond;
constexpr int64_t kLongestBacklogNs = 60 * kNanosPerSecond;

// A run of `cairn agent`. The calling thread samples, and cuts a profile at the
// end of each interval. It hands that to the publisher's thread, which names
// and stores it, and a pusher's thread for each server sends what is stored.
// HTTP has threads of its own. Members are in the order of their need for each
// other.
class Agent {
 public:
  explicit Agent(AgentOptions options) : options_(std::move(options)) {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() { StopThreads(); }

  absl::Status Run() {
    // Threads must start after this, which blocks the signals, and before
    // Start, which raises the calling thread's priority.
    ASSIGN_OR_RETURN(session_, Session::Open(ToSessionOptions()));
    RETURN_IF_ERROR(StartThreads());
    RETURN_IF_ERROR(session_->Start());
    if (const absl::Status labels = CheckCgroupLabels(); !labels.ok()) {
      options_.say(absl::StrCat("warning: ", labels.message()));
    }
    SayStarted();
    SampleUntilOver();
    Close(session_->Finish());
    StopThreads();
    SayStopped();
    return absl::OkStatus();
  }

 private:
  SessionOptions ToSessionOptions() {
    SessionOptions session = options_.session;
    PipelineOptions& pipeline = session.pipeline;
    pipeline.debug_dirs = options_.debug_dirs;
    session.capture.MakeContinuous();
    pipeline.labeler = [this](const SampledTask& task) {
      const LabelSet& labels = cgroups_.LabelsOf(task.cgroup, task.tid);
      containers_.Notice(labels);
      return labels;
    };
    pipeline.on_sample = [this](const Sample& sample, const SampleEvent&) {
      timed_samples_.push_back(sample);
      newest_stack_ = std::max(newest_stack_, sample.stack);
      metrics_.Add(Figure::kSamples);
      if (sample.stop_reason == CAIRN_STOP_NO_USER_STACK) return;
      metrics_.Add(Figure::kStackWalks, StopReasonName(sample.stop_reason));
    };
    return session;
  }

  absl::Status StartThreads() {
    std::vector<Connections> connections;
    for (const PushServer& server : options_.servers) {
      ASSIGN_OR_RETURN(PushClient first,
                       MakePushClient(server.target, options_.say));
      connections.emplace_back(std::move(first), [&server] {
        return MakePushClient(server.target, Messages().warn);
      });
    }
    if (options_.listen) {
      ASSIGN_OR_RETURN(Listener listener, Listen(*options_.listen));
      options_.listen = listener.address;
      ASSIGN_OR_RETURN(
          server_, HttpServer::Start(std::move(listener.socket),
                                     Routes{scrapes_, metrics_, drained_ns_}));
    }
    PublisherOptions publishing = {
        .labels = options_.labels,
        .naming = {.debug_dirs = options_.debug_dirs,
                   .messages = {.warn = options_.session.capture.warn},
                   .postpone_files = options_.postpone_names,
                   .is_continuous = true},
        .memory = options_.memory,
        .most_waiting =
            std::max<size_t>(4, kLongestBacklogNs / options_.interval_ns)};
    if (options_.store) {
      ASSIGN_OR_RETURN(
          store_, ProfileStore::Open(*options_.store, metrics_, options_.say));
      publishing.store = [this](absl::string_view raw, int64_t start_unix_ns) {
        const bool is_stored = store_->Add(raw, start_unix_ns);
        for (Pusher& pusher : pushers_) pusher.Wake();
        return is_stored;
      };
    }
    for (size_t i = 0; i < connections.size(); ++i) {
      pushers_.emplace_back(options_.servers[i].protocol, PusherOptions(),
                            *store_, std::move(connections[i]), metrics_,
                            options_.say);
    }
    metrics_.Set(Figure::kMemoryLimit, options_.memory.resident_bytes);
    publisher_.emplace(std::move(publishing), scrapes_, metrics_);
    return absl::OkStatus();
  }

  // Each hands the next its last work.
  void StopThreads() {
    publisher_.reset();
    scrapes_.Close();
    for (Pusher& pusher : pushers_) pusher.Stop();
    pushers_.clear();
    server_.reset();
  }

  void SampleUntilOver() {
    Pipeline& pipeline = session_->pipeline();
    int64_t served_ns = MonotonicNanos();  // Scrapes that end by then are fed.
    int64_t cut_ns = served_ns + options_.interval_ns;
    while (true) {
      const int64_t scrape_ns = scrapes_.NextEndAfter(served_ns);
      if (!session_->RunUntil(
              std::min({cut_ns, scrape_ns, drained_ns_ + kLongestWaitNs}))) {
        return;
      }
      const int64_t now = drained_ns_ = MonotonicNanos();
      if (now >= cut_ns) {
        Close(pipeline.Cut());
        while (cut_ns <= now) cut_ns += options_.interval_ns;
        served_ns = now;
      } else if (options_.memory.IsProfileFull(timed_samples_.size(),
                                               newest_stack_.value())) {
        SayClosedEarly();
        Close(pipeline.Cut());
        served_ns = now;
      } else if (now >= scrape_ns) {
        Recording so_far = pipeline.Peek();
        AddContainerNames(so_far);
        publisher_->Submit(
            {std::move(so_far), timed_samples_, /*is_closed=*/false});
        served_ns = now;
      } else {
        containers_.LookUp();
      }
    }
  }

  void SayClosedEarly() {
    metrics_.Add(Figure::kEarlyProfiles);
    if (metrics_.Get(Figure::kEarlyProfiles) > 1) return;
    options_.say(absl::StrCat(
        "a profile was full after ", timed_samples_.size(),
        " samples, so some intervals have several; nothing is lost"));
  }

  void AddContainerNames(Recording& recording) {
    containers_.LookUp();
    containers_.AddTo(recording.profile);
  }

  // A few samples in an interval are usual at the agent's rate.
  void SayIfTargetIsMissed(const ProfileInfo& info) const {
    const std::optional<Diagnosis> found = session_->Diagnose(info);
    if (!found || (found->is_nearly_empty && info.Get(Counter::kTaken) > 0)) {
      return;
    }
    options_.say(absl::StrCat("warning: in the first profile, ", found->why,
                              "; ", found->cure));
  }

  void Close(Recording recording) {
    if (!std::exchange(has_closed_one_, true)) {
      SayIfTargetIsMissed(recording.profile.info);
    }
    AddContainerNames(recording);
    containers_.ForgetIdle();
    newest_stack_ = {};
    publisher_->Submit(
        {std::move(recording), std::exchange(timed_samples_, {})});
  }

  void SayStarted() const {
    std::string line = absl::StrFormat(
        "sampling at %d Hz, a profile every %g s",
        options_.session.capture.sampling->frequency,
        static_cast<double>(options_.interval_ns) / kNanosPerSecond);
    if (options_.store) {
      absl::StrAppend(
          &line,
          options_.store->is_only_spool ? "; spooling in " : "; writing to ",
          options_.store->path);
    }
    for (const PushServer& server : options_.servers) {
      absl::StrAppend(&line, "; ", server.protocol.verb, " to ",
                      server.target.url);
    }
    if (options_.listen) {
      absl::StrAppend(&line, "; listening on http://",
                      options_.listen->ToString());
    }
    options_.say(line);
  }

  void SayStopped() const {
    std::string line = absl::StrFormat(
        "stopped after %.0f profiles, %.0f samples, %.0f lost",
        metrics_.Get(Figure::kProfiles), metrics_.Get(Figure::kSamples),
        metrics_.Total(Figure::kLostSamples));
    for (const PushServer& server : options_.servers) {
      const Destination& to = server.protocol.destination;
      const double never_stored =
          metrics_.Get(Figure::kDroppedProfiles, "write_failed") +
          metrics_.Get(Figure::kDroppedProfiles, "agent_backlog");
      absl::StrAppendFormat(
          &line,
          "; %s: %.0f accepted, %.0f rejected; profiles not pushed: %.0f "
          "dropped, %.0f left for the next start",
          server.protocol.plural, metrics_.Get(to.requests, "accepted"),
          metrics_.Get(to.requests, "rejected") +
              metrics_.Get(to.requests, "partial"),
          metrics_.Total(to.dropped_profiles) + never_stored,
          metrics_.Get(to.waiting_profiles));
    }
    options_.say(line);
  }

  AgentOptions options_;
  Metrics metrics_;
  CgroupLabeler cgroups_;
  ContainerNames containers_{options_.container_folders};
  std::vector<Sample> timed_samples_;
  StackId newest_stack_;  // Its number is how many the open profile has.
  bool has_closed_one_ = false;
  std::atomic<int64_t> drained_ns_ = MonotonicNanos();
  Scrapes scrapes_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<ProfileStore> store_;
  std::unique_ptr<HttpServer> server_;
  std::list<Pusher> pushers_;
  std::optional<Publisher> publisher_;
};

}  // namespace

absl::Status RunAgent(AgentOptions options) {
  // With an arena for each thread, each would keep its own peak.
  mallopt(M_ARENA_MAX, 1);
  return Agent(std::move(options)).Run();
}

}  // namespace cairn
