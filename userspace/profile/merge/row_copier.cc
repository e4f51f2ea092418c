#include "userspace/profile/merge/row_copier.h"

namespace cairn {
namespace {

constexpr uint32_t kNotCopied = UINT32_MAX;

}  // namespace

RowCopier::RowCopier(const Profile& from, Profile& to)
    : from_(from),
      to_(to),
      strings_(from.strings.size(), StringId(kNotCopied)),
      functions_(from.functions.size(), FunctionId(kNotCopied)) {}

StringId RowCopier::Copy(StringId id, StringId likely) {
  StringId& copy = strings_[id.value()];
  if (copy.value() != kNotCopied) return copy;
  const absl::string_view text = from_.text(id);
  return copy = to_.text(likely) == text ? likely : to_.InternString(text);
}

FunctionId RowCopier::Copy(FunctionId id, std::optional<FunctionId> likely) {
  FunctionId& copy = functions_[id.value()];
  if (copy.value() != kNotCopied) return copy;
  const Function& original = from_.functions[id];
  const Function guess = likely ? to_.functions[*likely] : Function();
  const Function function = {Copy(original.name, guess.name),
                             Copy(original.linkage_name, guess.linkage_name),
                             Copy(original.file, guess.file),
                             original.declaration_line};
  return copy = likely && function.key() == guess.key()
                    ? *likely
                    : to_.functions.Intern(function);
}

FrameNames RowCopier::Copy(FrameNames names, const FrameNames& likely) {
  for (size_t i = 0; i < names.lines.size(); ++i) {
    SourceLine& line = names.lines[i];
    line.function = i < likely.lines.size()
                        ? Copy(line.function, likely.lines[i].function)
                        : Copy(line.function);
    line.file = Copy(line.file);
  }
  names.symbol = Copy(names.symbol, likely.symbol);
  return names;
}

Thread RowCopier::Copy(Thread thread) {
  thread.process_name = Copy(thread.process_name);
  thread.thread_name = Copy(thread.thread_name);
  for (auto& [key, value] : thread.labels) {
    key = Copy(key);
    value = Copy(value);
  }
  return thread;
}

}  // namespace cairn
