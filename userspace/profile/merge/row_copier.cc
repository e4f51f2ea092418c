#include "userspace/profile/merge/row_copier.h"

#include <algorithm>

namespace cairn {

RowCopier::RowCopier(const Profile& from, Profile& to)
    : from_(from),
      to_(to),
      strings_(from.strings.size(), StringId(kNotCopied)),
      functions_(from.functions.size(), FunctionId(kNotCopied)) {}

StringId RowCopier::CopyNew(StringId id, StringId likely) {
  const absl::string_view text = from_.text(id);
  return to_.text(likely) == text ? likely : to_.InternString(text);
}

FunctionId RowCopier::CopyNew(FunctionId id, std::optional<FunctionId> likely) {
  const Function& original = from_.functions[id];
  const Function guess = likely ? to_.functions[*likely] : Function();
  const Function function = {Copy(original.name, guess.name),
                             Copy(original.linkage_name, guess.linkage_name),
                             Copy(original.file, guess.file),
                             original.declaration_line};
  return likely && function.key() == guess.key()
             ? *likely
             : to_.functions.Intern(function);
}

FrameNames RowCopier::Copy(FrameNames names) {
  for (SourceLine& line : names.lines) {
    line.function = Copy(line.function);
    line.file = Copy(line.file);
  }
  names.symbol = Copy(names.symbol);
  return names;
}

bool RowCopier::CopyEquals(const FrameNames& names, const FrameNames& known) {
  const auto same_line = [&](const SourceLine& line, const SourceLine& other) {
    return line.line == other.line &&
           line.discriminator == other.discriminator &&
           Copy(line.function, other.function) == other.function &&
           Copy(line.file, other.file) == other.file;
  };
  return names.offset_in_symbol == known.offset_in_symbol &&
         names.symbol_is_local == known.symbol_is_local &&
         std::ranges::equal(names.lines, known.lines, same_line) &&
         Copy(names.symbol, known.symbol) == known.symbol;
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
