#include "tests/support/recorder.h"

#include <csignal>

#include "gtest/gtest.h"

namespace cairn::test {

nlohmann::json InfoOf(const std::string& profile) {
  const Outcome info = Cairn({"info", "--json", profile});
  return info.status == 0 ? nlohmann::json::parse(info.out) : nlohmann::json();
}

std::vector<std::string> Recorded::BuildIdsOf(const std::string& path) const {
  std::vector<std::string> ids;
  for (const nlohmann::json& module : info.at("modules")) {
    if (module.at("path") == path) ids.push_back(module.at("build_id"));
  }
  return ids;
}

uint64_t Recorded::Stopped(const std::string& reason) const {
  return info.at("stop_reasons").value(reason, uint64_t{0});
}

double Recorded::CompleteShare() const {
  return static_cast<double>(Stopped("complete")) /
         (info.at("samples").get<double>() - Stopped("no_user_stack"));
}

std::ostream& operator<<(std::ostream& stream, const Recorded& recorded) {
  return stream << recorded.outcome << recorded.stacks;
}

Recorder::Recorder(const Arguments& arguments, const Arguments& prefix)
    : process_(prefix + Arguments{CairnPath(), "record", "-o", path()} +
               arguments) {}

bool Recorder::WaitForSamples(uint64_t count) const {
  return Eventually([&] {
    if (access(path().c_str(), F_OK) != 0) return false;
    if (count == 0) return true;
    usleep(200'000);  // Reading a growing file takes CPU from its workload.
    const nlohmann::json info = InfoOf(path());
    return !info.is_null() && info.at("samples") >= count;
  });
}

Recorded Recorder::Wait(int status) {
  Recorded recorded{process_.Wait()};
  EXPECT_EQ(recorded.outcome.status, status) << recorded.outcome;
  recorded.stacks = Folded::Export(path());
  recorded.info = InfoOf(path());
  EXPECT_EQ(recorded.info.at("samples").get<uint64_t>() +
                recorded.info.at("lost").get<uint64_t>(),
            recorded.info.at("counters").at("taken"));
  return recorded;
}

Recorded Recorder::Interrupt() {
  process_.Signal(SIGINT);
  return Wait();
}

}  // namespace cairn::test
