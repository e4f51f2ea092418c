#include "userspace/base/proc_status.h"

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"

namespace cairn {

ProcStatus::ProcStatus(const ProcView& proc, uint32_t tid)
    : text_(ReadFile(proc.PathOf(tid, "status")).value_or("")) {}

std::vector<uint32_t> ProcStatus::Numbers(absl::string_view key) const {
  std::vector<uint32_t> numbers;
  for (absl::string_view line : absl::StrSplit(text_, '\n')) {
    if (!absl::ConsumePrefix(&line, key) || !absl::ConsumePrefix(&line, ":")) {
      continue;
    }
    for (const absl::string_view word :
         absl::StrSplit(line, absl::ByAnyChar("\t "))) {
      uint32_t number = 0;
      if (absl::SimpleAtoi(word, &number)) numbers.push_back(number);
    }
  }
  return numbers;
}

std::vector<uint32_t> NumberedEntries(const std::string& folder) {
  std::vector<uint32_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error);
       entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    uint32_t number = 0;
    if (absl::SimpleAtoi(entry->path().filename().native(), &number)) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

std::vector<uint64_t> ReadStatFields(const std::string& path) {
  const std::string text = ReadFile(path).value_or("");
  if (text.empty()) return {};
  // The second field is the name, which may hold anything.
  std::vector<uint64_t> fields(2);
  for (const absl::string_view word : absl::StrSplit(
           absl::string_view(text).substr(text.rfind(')') + 1), ' ')) {
    uint64_t value = 0;
    fields.push_back(absl::SimpleAtoi(word, &value) ? value : 0);
  }
  return fields;
}

}  // namespace cairn
