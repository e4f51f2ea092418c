#include "userspace/cli/agent_flags.h"

#include <unistd.h>
#include <zlib.h>

#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/agent_config.h"
#include "userspace/query/load/inputs.h"

namespace cairn {
namespace {

constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 3600;
// Pyroscope counts a profile's age from its start.
constexpr double kLongestPushInterval = 1800;
constexpr uint64_t kLeastMemory = 24 << 20;

absl::StatusOr<uint64_t> ParseSize(const std::string& flag,
                                   const std::string& text) {
  double number = 0;
  std::string unit;
  if (RE2::FullMatch(absl::AsciiStrToLower(text),
                     R"((\d*\.?\d+)\s*(?:([kmgt])i?)?b?)", &number, &unit)) {
    const int power = unit.empty() ? 0 : std::string(" kmgt").find(unit);
    const double bytes = std::ldexp(number, 10 * power);
    if (bytes >= 1 && bytes < 0x1p62) return static_cast<uint64_t>(bytes);
  }
  return UsageError(flag + " takes a size such as 500M or 2G, not '" + text +
                    "'");
}

std::string DefaultAgentFolder() {
  const char* state = getenv("XDG_STATE_HOME");
  const char* home = getenv("HOME");
  if (state != nullptr && *state == '/') return absl::StrCat(state, "/cairn");
  if (geteuid() == 0 || home == nullptr) return "/var/lib/cairn";
  return absl::StrCat(home, "/.local/state/cairn");
}

// One for each server, so that none gets what was meant for another.
std::string DefaultSpoolFolder(const std::string& url) {
  const auto* bytes = reinterpret_cast<const Bytef*>(url.data());
  return absl::StrCat(DefaultAgentFolder(), "/spool-",
                      absl::Hex(crc32(0, bytes, url.size()), absl::kZeroPad8));
}

}  // namespace

void AgentFlags::Declare(Flags& flags) {
  capture_.DeclareTarget(flags);
  flags.Option("-F,--freq", "HZ", &frequency_,
               "Samples a second on each CPU (default 19)");
  flags.Option("--interval", "SECONDS", &interval_,
               "Close a profile this often (default 10)");
  flags.Option("--dir", "DIR", &dir_,
               "Keep the profiles here (default /var/lib/cairn, unless --push, "
               "--otlp or --listen is given)");
  flags.Option("--keep", "SIZE", &keep_,
               "Remove the oldest profiles beyond this size (default 1G)");
  flags.Option("--label", "K=V", &labels_, "A label for every profile");
  flags.Option("--pod-logs", "DIR", &pod_logs_,
               "Take Kubernetes names from the kubelet's pods/ and containers/ "
               "in this folder (default /var/log)");
  flags.Option("--push", "URL", &url_,
               "Send the profiles to this Grafana Pyroscope server");
  flags.Option(
      "--otlp", "URL", &otlp_url_,
      "Send the profiles to this OpenTelemetry server, over OTLP/HTTP");
  flags.Option(
      "--token-file", "FILE", &push_.token_file,
      "The bearer token for --push and --otlp (default $CAIRN_PUSH_TOKEN)");
  flags.Option("--push-user", "NAME", &push_.user,
               "Use basic authentication, with the token as the password");
  flags.Option("--tenant-file", "FILE", &push_.tenant_file,
               "The tenant ID for them (default $CAIRN_PUSH_TENANT)");
  flags.Option("--ca-file", "FILE", &push_.ca_file,
               "Certificates for them to trust (default $SSL_CERT_FILE)");
  flags.Option("--listen", "HOST:PORT", &listen_,
               "Serve /debug/pprof/profile, /metrics and /healthz; on loopback "
               "unless a host is given");
  capture_.DeclareStacks(flags);
  flags.Option("--debug-dir", "DIR", &debug_dirs_,
               "Also look here for debug files");
  flags.Option("--no-symbolize", "", &no_symbolize_,
               "Leave naming to a later 'cairn symbolize'");
  flags.Option("--max-memory", "SIZE", &max_memory_,
               "Stay below this by leaving out lines, and then names (default "
               "128M)");
}

absl::Status AgentFlags::AddConfig(const std::string& path) {
  AgentFlags saved;
  ConfigFile file;
  saved.Declare(file);
  RETURN_IF_ERROR(file.Read(path, [&] {
    // The PIDs may be on a later line, or on the command line.
    AgentFlags so_far = saved;
    so_far.capture_.target.with_children = false;
    return so_far.ToOptions().status();
  }));
  if (capture_.target.CountGiven() > 0) saved.capture_.target = {};
  // Of two labels with one name, the later counts.
  labels_.insert(labels_.begin(), saved.labels_.begin(), saved.labels_.end());
  ConfigFile given;
  Declare(given);
  given.FillFrom(file);
  return absl::OkStatus();
}

absl::StatusOr<AgentOptions> AgentFlags::ToOptions() const {
  RETURN_IF_ERROR(CheckDebugDirs(debug_dirs_));
  AgentOptions options = {
      .debug_dirs = debug_dirs_,
      .postpone_names = no_symbolize_,
      .say = [](const std::string& line) { PrintNote("cairn: " + line); }};
  ASSIGN_OR_RETURN(options.session, capture_.ToOptions());
  Sampling& sampling = options.session.capture.sampling.emplace();
  ASSIGN_OR_RETURN(sampling.event, FindEventType("cpu-clock"));
  ASSIGN_OR_RETURN(sampling.frequency, ToFrequency(frequency_.value_or(19)));

  const double seconds = interval_.value_or(10);
  const double longest = url_ ? kLongestPushInterval : kLongestInterval;
  if (!(seconds >= kShortestInterval && seconds <= longest)) {
    return UsageError(absl::StrCat("--interval must be from ",
                                   kShortestInterval, " to ", longest,
                                   " seconds"));
  }
  options.interval_ns = std::llround(seconds * kNanosPerSecond);

  if (max_memory_) {
    ASSIGN_OR_RETURN(const uint64_t bytes,
                     ParseSize("--max-memory", *max_memory_));
    if (bytes < kLeastMemory) {
      return UsageError(absl::StrCat("--max-memory must be at least ",
                                     kLeastMemory >> 20,
                                     "M, which sampling needs"));
    }
    options.memory = {.resident_bytes = bytes, .least_for_naming = 0};
  }

  for (const std::string& text : labels_) {
    ASSIGN_OR_RETURN(const auto label, ParseLabel(text));
    options.labels[label.first] = label.second;
  }
  if (options.labels.size() > kMostUserLabels) {
    return UsageError(
        absl::StrCat("give at most ", kMostUserLabels, " labels"));
  }
  if (pod_logs_) {
    const absl::Status found = OpenDirectory(*pod_logs_).status();
    if (!found.ok()) return WithContext(found, "--pod-logs");
    options.container_folders.pod_logs = *pod_logs_;
  }
  RETURN_IF_ERROR(SetOutputs(options));
  return options;
}

absl::Status AgentFlags::SetOutputs(AgentOptions& options) const {
  if (listen_) {
    ASSIGN_OR_RETURN(options.listen, ParseListenAddress(*listen_));
  }
  if (dir_ == "") return UsageError("--dir needs a folder");
  if (dir_ && dir_->starts_with('~')) {
    return UsageError("--dir: only a shell expands ~; give the full path");
  }
  if (url_) RETURN_IF_ERROR(AddServer(PyroscopeProtocol(), *url_, options));
  if (otlp_url_)
    RETURN_IF_ERROR(AddServer(OtlpProtocol(), *otlp_url_, options));
  StoreOptions store = {.path = dir_.value_or(DefaultAgentFolder()),
                        .is_only_spool = !options.servers.empty() && !dir_};
  ASSIGN_OR_RETURN(store.keep_bytes, ParseSize("--keep", keep_.value_or("1G")));
  for (const PushServer& server : options.servers) {
    store.destinations.push_back(&server.protocol.destination);
  }
  // By the first, so that adding --otlp leaves behind nothing of --push.
  if (store.is_only_spool) {
    store.path = DefaultSpoolFolder(options.servers[0].target.url);
  }
  if (dir_ || store.is_only_spool || !listen_) options.store = std::move(store);
  return absl::OkStatus();
}

absl::Status AgentFlags::AddServer(const PushProtocol& protocol,
                                   const std::string& url,
                                   AgentOptions& options) const {
  PushTarget target = push_;
  ASSIGN_OR_RETURN(target.url, ParsePushUrl(url, protocol));
  target.headers = protocol.headers;
  const char* trusted = getenv("SSL_CERT_FILE");
  if (!target.ca_file && trusted != nullptr && *trusted != '\0') {
    target.ca_file = trusted;
  }
  options.servers.push_back({protocol, std::move(target)});
  return absl::OkStatus();
}

}  // namespace cairn
