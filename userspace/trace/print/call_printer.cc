#include "userspace/trace/print/call_printer.h"

#include <algorithm>
#include <climits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/profile/merge/row_copier.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

constexpr size_t kMaxRememberedStacks = 4096;

template <typename Table>
auto RowsPast(const Table& table, const Table& known) {
  return std::vector(table.begin() + known.size(), table.end());
}

Frame CopyNames(Frame frame, RowCopier& copier) {
  frame.variant = copier.Copy(frame.variant);
  frame.names = copier.Copy(std::move(frame.names));
  return frame;
}

// Innermost first, with inlined functions, and a mark if the walk fell short.
std::vector<std::string> CallerNames(const Profile& profile, ShownStack stack) {
  // The leaf is the traced function.
  if (!stack.frames.empty()) stack.frames.pop_back();
  std::ranges::reverse(stack.frames);
  std::vector<std::string> names;
  for (const auto& [id, lines] : stack.frames) {
    const Frame& frame = profile.frames[id];
    if (frame.names.lines.empty()) {
      names.push_back(NameOfUnnamedFrame(profile, frame));
    }
    for (const SourceLine& line : lines ? *lines : frame.names.lines) {
      names.push_back(NameOfFunction(profile, line.function));
    }
  }
  const absl::string_view marker = StopMarker(stack.stop_reason);
  if (!marker.empty()) names.emplace_back(marker);
  return names;
}

}  // namespace

CallPrinter::CallPrinter(const std::vector<TracedFunction>& functions,
                         Notation notation, const SymbolizerOptions& naming,
                         ByteSink& out)
    : functions_(functions),
      notation_(notation),
      warn_(naming.messages.warn),
      symbolizer_(naming),
      out_(out) {}

CallBatch CallPrinter::MakeBatch(std::vector<Call> calls,
                                 const Profile& recording,
                                 ModuleOrigins origins) const {
  std::vector<CallingThread> threads;
  for (uint32_t i = threads_.size(); i < recording.threads.size(); ++i) {
    const Thread& thread = recording.threads[ThreadId(i)];
    threads.push_back(
        {thread.pid, thread.tid, NameOfTask(recording, thread.thread_name)});
  }
  CallBatch batch = {.calls = std::move(calls),
                     .modules = RowsPast(recording.modules, tables_.modules),
                     .frames = RowsPast(recording.frames, tables_.frames),
                     .stacks = RowsPast(recording.stacks, tables_.stacks),
                     .threads = std::move(threads),
                     .origins = std::move(origins),
                     .start_unix_ns = recording.info.start_unix_ns};
  RowCopier copier(recording, batch.names);
  for (Frame& frame : batch.frames) frame = CopyNames(std::move(frame), copier);
  return batch;
}

absl::Status CallPrinter::Print(const CallBatch& batch) {
  tables_.info.start_unix_ns = batch.start_unix_ns;
  for (const Module& module : batch.modules) tables_.modules.Append(module);
  RowCopier copier(batch.names, tables_);
  for (const Frame& frame : batch.frames) {
    tables_.frames.Intern(CopyNames(frame, copier));
  }
  for (const Stack& stack : batch.stacks) tables_.stacks.Intern(stack);
  threads_.insert(threads_.end(), batch.threads.begin(), batch.threads.end());
  if (!batch.frames.empty()) symbolizer_.Symbolize(tables_, batch.origins);
  mixer_.Learn(tables_);

  // Whole calls in writes that a pipe keeps in one piece, as the traced command
  // may be writing to it too.
  std::string text;
  for (const Call& call : batch.calls) {
    const size_t whole = text.size();
    AppendCall(call, text);
    if (text.size() <= PIPE_BUF) continue;
    RETURN_IF_ERROR(out_.Write({text.data(), whole}));
    text.erase(0, whole);
  }
  return out_.Write(text);
}

void CallPrinter::AppendCall(const Call& call, std::string& text) {
  call.payload.copy(reinterpret_cast<char*>(&payload_), sizeof(payload_));
  const TracedFunction& function = functions_.at(payload_.site);
  const std::string arguments = Arguments(function, payload_);
  const CallingThread& thread = threads_[call.sample.thread.value()];
  const int64_t time_ns = call.sample.time_ns;
  if (notation_ == Notation::kJson) {
    const std::string name = JsonString(function.name);
    absl::StrAppend(&text, R"({"time_ns":)", time_ns, R"(,"pid":)", thread.pid,
                    R"(,"tid":)", thread.tid, R"(,"function":)", name,
                    R"(,"args":{)", arguments, R"(},"stack":[)",
                    Callers(call.sample), name, "]}\n");
  } else {
    absl::StrAppendFormat(
        &text, "%d.%06d %s %d/%d %s(%s)\n%s\n", time_ns / kNanosPerSecond,
        time_ns % kNanosPerSecond / 1000, thread.name, thread.pid, thread.tid,
        function.name, arguments, Callers(call.sample));
  }
}

std::string CallPrinter::Arguments(const TracedFunction& function,
                                   const cairn_call_payload& payload) {
  const bool json = notation_ == Notation::kJson;
  std::string text;
  for (const ArgumentValue& value : function.plan.Assemble(payload)) {
    std::set<Gap> gaps;
    if (!text.empty()) text += json ? "," : ", ";
    absl::StrAppend(&text, json ? JsonString(value.name) : value.name,
                    json ? ":" : "=", PrintValue(value, notation_, gaps));
    for (const Gap gap : gaps) {
      if (!explained_.insert(gap).second) continue;
      warn_(absl::StrCat("some of ", value.name, " in ", function.name,
                         " is not known: ", ExplainGap(gap)));
    }
  }
  return text;
}

const std::string& CallPrinter::Callers(const Sample& sample) {
  if (callers_.size() > kMaxRememberedStacks) callers_.clear();
  const auto [known, is_new] =
      callers_.try_emplace({sample.stack, sample.stop_reason});
  std::string& text = known->second;
  if (!is_new) return text;
  const std::vector<std::string> names =
      CallerNames(tables_, mixer_.Mix(tables_, sample));
  for (size_t i = 0; i < names.size(); ++i) {
    if (notation_ == Notation::kJson) {
      absl::StrAppend(&text, JsonString(names[names.size() - 1 - i]), ",");
    } else {
      absl::StrAppend(&text, "    ", names[i], "\n");
    }
  }
  return text;
}

}  // namespace cairn
