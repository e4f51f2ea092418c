#include "tests/unit/formats/test_profiles.h"

#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/expectations.h"
#include "userspace/formats/folded/writer.h"
#include "userspace/formats/profile_reader.h"

namespace cairn::test {
namespace {

template <typename... Fields>
void AppendRow(std::string& out, const Fields&... fields) {
  (absl::StrAppend(&out, fields, " "), ...);
  out.back() = '\n';
}

template <typename Map>
std::string Pairs(const Map& map) {
  return absl::StrJoin(map, ",", absl::PairFormatter("="));
}

}  // namespace

FrameId AddNamedFrame(Profile& profile, ModuleId module, uint64_t offset,
                      const std::string& name) {
  const StringId text = profile.InternString(name);
  const FunctionId function = profile.functions.Intern({text, text});
  return profile.frames.Intern({.module = module,
                                .offset = FileOffset(offset),
                                .names = {{{function}}, text}});
}

StackId AddStack(Profile& profile, const std::vector<FrameId>& frames) {
  StackId stack;
  for (const FrameId frame : frames)
    stack = profile.stacks.Intern({stack, frame});
  return stack;
}

Profile GoldenProfile() {
  Profile profile;
  profile.info = {.start_unix_ns = 1'700'000'000'123'456'789,
                  .duration_ns = 2'000'000'000,
                  .period = 1'001'001,
                  .properties = {{"arch", "x86_64"}, {"host", "example"}},
                  .labels = {{"env", "test"}},
                  .lost = {{"ring_full", 3}},
                  .counters = {{"taken", 209}}};
  const auto text = [&](const char* bytes) {
    return profile.InternString(bytes);
  };
  const ModuleId app = profile.modules.Intern(
      {ModuleKind::kFile,
       {BuildIdKind::kGnu,
        absl::HexStringToBytes("00112233445566778899aabbccddeeff01020000")},
       "/usr/bin/app",
       {{FileOffset(0), 0x800, ElfAddress(0x400000), false},
        {FileOffset(0x1000), 0x2345, ElfAddress(0x401000), true}},
       "DWARF"});
  const ModuleId kernel = profile.modules.Intern(
      {ModuleKind::kKernel, {BuildIdKind::kGnu, "\x07"}, "[kernel]"});
  const ModuleId jit = profile.modules.Intern(
      {ModuleKind::kJit, {BuildIdKind::kInstance, "run-1"}, "[jit]"});

  const StringId file = text("/src/app.cc");
  const FunctionId work = profile.functions.Intern(
      {text("work(int)"), text("_ZL4worki"), file, 10});
  const FunctionId step = profile.functions.Intern(
      {text("step()"), text("_Z4stepv"), text("/src/step.h"), 3});
  const FrameId root = AddNamedFrame(profile, app, 0x1100, "main");
  const FrameId inlined = profile.frames.Intern(
      {app,
       FileOffset(0x1234),
       true,
       StringId(),
       {{{step, text("/src/step.h"), 5, 516}, {work, file, 14, 2}},
        text("_ZL4worki"),
        0x33,
        true}});
  const FrameId unnamed = profile.frames.Intern(
      {jit, FileOffset(0x7f12'3456'789a), false, text("second")});
  const FrameId schedule = AddNamedFrame(profile, kernel, 0xabcde, "schedule");

  const ThreadId worker = profile.threads.Intern(
      {100, 101, text("app"), text("worker"), {{text("cgroup"), text("/a")}}});
  const ThreadId other = profile.threads.Intern({200, 200, text("b\xff")});
  const StackId working = AddStack(profile, {root, inlined});
  for (uint32_t i = 0; i < 200; ++i) {
    profile.AddSample({worker, working, SampleKind::kCpu, CAIRN_STOP_COMPLETE,
                       CAIRN_STOP_UNKNOWN, i % 2,
                       int64_t{i} * 1'001'001 + i % 7, 1, 1'001'001});
  }
  const StackId asleep = AddStack(profile, {root, inlined, schedule});
  profile.AddSample({worker, asleep, SampleKind::kBlocked, CAIRN_STOP_COMPLETE,
                     CAIRN_STOP_UNKNOWN, 1, 5, 1, 900'000'000});
  profile.AddSample({worker, asleep, SampleKind::kRunnable, CAIRN_STOP_COMPLETE,
                     CAIRN_STOP_UNKNOWN, 1, 900'000'005, 1, 2'000});
  profile.AddSample({other, AddStack(profile, {unnamed}), SampleKind::kCpu,
                     CAIRN_STOP_DEPTH_LIMIT, CAIRN_STOP_UNKNOWN, kNoCpu,
                     kNoTime, 6, 6'006'006});
  profile.AddSample({other, StackId(), SampleKind::kCall, CAIRN_STOP_BAD_FRAME,
                     CAIRN_STOP_UNKNOWN, 0, 1'999'999'999, 1, 1});
  return profile;
}

Profile RandomProfile(uint32_t seed, bool with_times) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t bound) -> uint32_t {
    return random() % bound;
  };
  Profile profile;
  const auto numbered = [&](const char* stem, uint32_t number) {
    return profile.InternString(absl::StrCat(stem, number));
  };
  profile.info = {.start_unix_ns = int64_t{below(1'000)} << 50,
                  .duration_ns = below(1'000'000'000),
                  .period = below(3) == 0 ? 10'000'000U : 1'000'000U,
                  .properties = {{"host", absl::StrCat("h", below(2))}},
                  .labels = {{"zone", absl::StrCat("z", below(2))}},
                  .lost = {{absl::StrCat("cause", below(3)), below(10)}}};

  for (int i = 0; i < 60; ++i) {
    const uint32_t build = below(5);
    Module module{ModuleKind::kFile,
                  {BuildIdKind::kGnu, std::string(1 + 7 * build, 'a' + build)},
                  absl::StrCat("/", below(2), "/lib", build, ".so")};
    if ((seed + build) % 2 == 0) module.segments = {{{}, 0x2000, {}, true}};
    if (build == 4) {
      module = {ModuleKind::kJit,
                {BuildIdKind::kInstance, absl::StrCat(seed)},
                "[jit]"};
    }
    const uint32_t place = below(12);
    Frame frame{profile.modules.Intern(module),
                FileOffset(0x1000 + 16 * place)};
    if (const uint32_t detail = below(4); detail > 0) {
      frame.names.symbol = numbered("_Z1f", 100 * build + place / 3);
      frame.names.offset_in_symbol = place % 3 * 16;
      const FunctionId function = profile.functions.Intern(
          {numbered("f<a;b> #", 100 * build + place / 3), frame.names.symbol});
      frame.names.lines.assign(detail,
                               {function, numbered("file", build), place});
    }
    profile.frames.Intern(frame);
  }
  for (int i = 0; i < 200; ++i) {
    Thread thread{1 + below(2), 1 + below(2), numbered("process", below(20)),
                  numbered("thread\xff", below(2))};
    if (below(2) == 0) thread.labels = {{numbered("key", 0), numbered("v", 1)}};
    Sample sample{profile.threads.Intern(thread)};
    for (uint32_t depth = 1 + below(5); depth > 0; --depth) {
      sample.stack = profile.stacks.Intern(
          {sample.stack, FrameId(below(profile.frames.size()))});
    }
    sample.kind = static_cast<SampleKind>(below(2) * below(4));
    sample.stop_reason = below(CAIRN_STOP_REASON_COUNT);
    sample.count = 1 + below(5);
    sample.weight =
        sample.count * (sample.kind == SampleKind::kCpu ? profile.info.period
                        : sample.kind == SampleKind::kCall
                            ? 1
                            : 1'000 * (1 + below(99)));
    if (IsWait(sample.kind) && i % 2 == 0) {
      sample.waker = ThreadId(below(profile.threads.size()));
      sample.waker_stack = StackId(below(profile.stacks.size()));
      sample.waker_stop_reason = below(CAIRN_STOP_REASON_COUNT);
    }
    if (with_times) {
      sample.cpu = below(300);
      sample.time_ns = int64_t{below(1'000'000)} << below(40);
    }
    profile.AddSample(sample);
  }
  return profile;
}

std::string Dump(const Profile& profile) {
  std::string out;
  const ProfileInfo& info = profile.info;
  AppendRow(out, info.start_unix_ns, info.duration_ns, info.event,
            info.event_unit, info.period, Pairs(info.properties),
            Pairs(info.labels), Pairs(info.lost), Pairs(info.counters));
  for (const String& s : profile.strings)
    AppendRow(out, absl::CEscape(s.bytes));
  for (const Module& m : profile.modules) {
    AppendRow(out, "module", static_cast<int>(m.kind),
              static_cast<int>(m.build_id.kind),
              absl::BytesToHexString(m.build_id.bytes), m.path, m.name_source);
    for (const Segment& s : m.segments) {
      AppendRow(out, s.offset.value(), s.size, s.address.value(), s.executable);
    }
  }
  for (const Function& f : profile.functions) {
    AppendRow(out, "function", f.name.value(), f.linkage_name.value(),
              f.file.value(), f.declaration_line);
  }
  for (const Frame& f : profile.frames) {
    AppendRow(out, "frame", f.module.value(), f.offset.value(),
              f.is_return_address, f.variant.value(), f.names.symbol.value(),
              f.names.offset_in_symbol, f.names.symbol_is_local);
    for (const SourceLine& l : f.names.lines) {
      AppendRow(out, l.function.value(), l.file.value(), l.line,
                l.discriminator);
    }
  }
  for (const Stack& stack : profile.stacks)
    AppendRow(out, "stack", stack.key());
  for (const Thread& t : profile.threads) {
    AppendRow(out, "thread", t.pid, t.tid, t.process_name.value(),
              t.thread_name.value());
    for (const auto& [k, v] : t.labels) AppendRow(out, k.value(), v.value());
  }
  for (const Sample& s : profile.samples) {
    AppendRow(out, "sample", s.thread.value(), s.stack.value(),
              static_cast<int>(s.kind), s.stop_reason, s.cpu, s.time_ns,
              s.count, s.weight);
    if (!s.has_waker()) continue;
    AppendRow(out, "waker", s.waker.value(), s.waker_stack.value(),
              s.waker_stop_reason);
  }
  return out;
}

std::string FoldedText(const Profile& profile, const View& view) {
  StringSink sink;
  EXPECT_OK(WriteFolded(profile, view, sink));
  return sink.bytes();
}

Profile Merged(const std::vector<Profile>& inputs, MergeThreads threads) {
  Merger merger(threads);
  for (const Profile& input : inputs) EXPECT_OK(merger.Add(input));
  return std::move(merger).Finish();
}

absl::StatusOr<Profile> Import(const std::string& bytes) {
  ASSIGN_OR_RETURN(ProfileFile file,
                   ProfileReader(ByteSource::FromBytes(bytes)).Read());
  return std::move(file.profile);
}

}  // namespace cairn::test
