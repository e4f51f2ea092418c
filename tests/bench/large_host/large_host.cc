// Replays `cairn record -a -F 999` on a host of 256 busy CPUs and 5,000
// processes, and prints what the recorder lost and what it cost, as JSON.
//
// Usage: large_host SECONDS FILE
//
// The host has a clock of its own. The recorder runs for real whenever BPF or
// its tick would wake it, and the host then goes on for as long as that took
// before the recorder gets another turn, or the rings their room back.

#include <algorithm>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/unit/recorder/replay.h"
#include "userspace/base/file.h"
#include "userspace/recorder/pipeline.h"
#include "userspace/recorder/recording_file.h"

namespace cairn::test {
namespace {

constexpr int kCpus = 256;
constexpr int kHertz = 999;
constexpr uint32_t kProcesses = 5000;
constexpr uint32_t kFirstPid = 1000;
constexpr int kPrograms = 20;
constexpr int kLibraries = 100;
constexpr int kLibrariesOfProgram = 16;
constexpr int kStacksOfProgram = 500;
constexpr int kSamplesPerTimeSlice = 4;

using Program = std::vector<Snapshot>;

// Each has a build ID of its own.
std::vector<std::string> MakeLibraries(const TempDir& folder) {
  std::vector<std::string> paths;
  for (int i = 0; i < kLibraries; ++i) {
    std::string image =
        *ReadFile(WorkloadPath(i % 2 == 0 ? "hop_small.so" : "hop_large.so"));
    image[image.find(std::string("\3\0\0\0GNU\0", 8)) + 8] =
        static_cast<char>(i);
    paths.push_back(folder.Write(absl::StrCat(i, ".so"), image));
  }
  return paths;
}

// Its stacks are 20 to 40 frames deep, and form a tree: each branches off an
// earlier one.
Program MakeProgram(std::vector<std::string> libraries, std::mt19937& random) {
  std::ranges::shuffle(libraries, random);
  libraries.resize(kLibrariesOfProgram);
  std::vector<std::vector<std::string>> paths = {libraries};
  std::vector<std::string> chains = {absl::StrJoin(libraries, ",")};
  while (chains.size() < kStacksOfProgram) {
    std::vector<std::string> path = paths[random() % paths.size()];
    const size_t depth = 15 + random() % 21;
    path.resize(std::min(path.size(), depth - 1 - random() % 8));
    while (path.size() < depth) {
      path.push_back(libraries[random() % libraries.size()]);
    }
    chains.push_back(absl::StrJoin(path, ","));
    paths.push_back(std::move(path));
  }
  return Snapshot::Take(WorkloadPath("snapshot"), chains);
}

// Runs the recorder's work, and keeps account of its time.
class Recorder {
 public:
  Recorder(Replay& replay, const std::string& path)
      : replay_(replay),
        file_(RecordingFile::Create(path).value()),
        pipeline_(replay, replay.host(),
                  {.on_sample =
                       [this](const Sample& sample, const SampleEvent&) {
                         file_->AddSample(sample);
                       },
                   .descriptor_budget = 512,
                   .warn = [](const std::string&) {}}) {}

  void Start() {
    Work([&] { Check(pipeline_.Start()); });
    start_up_ns_ = std::exchange(cpu_ns_, 0);
    busy_until_ns_ = 0;
  }

  void RunIfDue() {
    const int64_t now_ns = replay_.Now();
    if (now_ns < busy_until_ns_) return;
    replay_.ReclaimRings();
    if (!replay_.wants_reader() &&
        now_ns < busy_until_ns_ + CaptureOptions().tick_ns) {
      return;
    }
    Work([&] {
      pipeline_.Pump(0);
      if (now_ns < flushed_ns_ + 500 * kNanosPerMilli) return;
      flushed_ns_ = now_ns;
      Check(file_->Flush(pipeline_.profile()));
    });
  }

  void FinishAndPrint() {
    Work([&] {
      pipeline_.Stop();
      Recording recording = pipeline_.Cut();
      Symbolizer symbolizer({});
      Check(file_->Finish(recording, symbolizer));
    });
    absl::PrintF(R"({"start_up": %g, "cpu": %g, "most_ring_use": %g})"
                 "\n",
                 start_up_ns_ / 1e9, cpu_ns_ / 1e9, replay_.most_ring_use());
  }

 private:
  static void Check(const absl::Status& status) {
    if (status.ok()) return;
    absl::FPrintF(stderr, "%s\n", status.message());
    abort();
  }

  void Work(absl::FunctionRef<void()> work) {
    const int64_t before_ns = ReadClock(CLOCK_PROCESS_CPUTIME_ID);
    work();
    const int64_t spent_ns = ReadClock(CLOCK_PROCESS_CPUTIME_ID) - before_ns;
    cpu_ns_ += spent_ns;
    busy_until_ns_ = replay_.Now() + spent_ns;
  }

  Replay& replay_;
  std::unique_ptr<RecordingFile> file_;
  Pipeline pipeline_;
  int64_t start_up_ns_ = 0;
  int64_t cpu_ns_ = 0;
  int64_t busy_until_ns_ = 0;
  int64_t flushed_ns_ = 0;
};

void Run(int seconds, const std::string& path) {
  const TempDir files;
  const TempDir proc;
  std::mt19937 random(1);
  const std::vector<std::string> libraries = MakeLibraries(files);
  std::vector<Program> programs(kPrograms);
  for (Program& program : programs) program = MakeProgram(libraries, random);
  Replay replay(proc, kCpus, kHertz);
  for (uint32_t pid = kFirstPid; pid < kFirstPid + kProcesses; ++pid) {
    replay.AddProcess(pid, programs[pid % kPrograms].back());
  }

  // Zipf's law: the stack of rank N has one Nth of the samples of the first.
  std::vector<double> weights(kStacksOfProgram);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = 1.0 / (i + 1);
  std::discrete_distribution<size_t> pick_stack(weights.begin(), weights.end());

  // The first kCpus of them are running.
  std::vector<uint32_t> pids = replay.PresentPids();
  Recorder recorder(replay, path);
  recorder.Start();
  const int64_t start_ns = replay.Now();
  for (int64_t period = 1; period <= int64_t{seconds} * kHertz; ++period) {
    for (uint16_t cpu = 0; cpu < kCpus; ++cpu) {
      if ((period + cpu) % kSamplesPerTimeSlice == 0) {
        std::swap(pids[cpu], pids[kCpus + random() % (kProcesses - kCpus)]);
      }
      const uint32_t pid = pids[cpu];
      replay.Sample(pid, programs[pid % kPrograms][pick_stack(random)],
                    {.cpu = cpu});
    }
    replay.Sleep(start_ns + period * kNanosPerSecond / kHertz - replay.Now());
    recorder.RunIfDue();
  }
  recorder.FinishAndPrint();
}

}  // namespace
}  // namespace cairn::test

int main(int argc, char** argv) {
  if (argc != 3) {
    absl::FPrintF(stderr, "Usage: large_host SECONDS FILE\n");
    return 2;
  }
  cairn::test::Run(atoi(argv[1]), argv[2]);
}
