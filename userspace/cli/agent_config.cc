#include "userspace/cli/agent_config.h"

#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

constexpr size_t kLargestConfig = 1 << 20;
// A name, and a value that is quoted or runs up to a comment.
constexpr LazyRE2 kConfigLine = {
    R"re((?:--)?([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^"'#\s].*?|))(?:\s+#.*)?)re"};

template <typename T>
bool HasValue(const T* target) {
  return *target != T();
}

// These say what the value should have been, or nothing.
const char* Assign(const std::string& text, bool* target) {
  return absl::SimpleAtob(text, target) ? nullptr : "true or false";
}
const char* Assign(const std::string& text, std::optional<int64_t>* target) {
  return absl::SimpleAtoi(text, &target->emplace()) ? nullptr
                                                    : "a whole number";
}
const char* Assign(const std::string& text, std::optional<double>* target) {
  return absl::SimpleAtod(text, &target->emplace()) ? nullptr : "a number";
}
const char* Assign(const std::string& text, std::vector<std::string>* target) {
  target->push_back(text);
  return nullptr;
}
template <typename Text>
const char* Assign(const std::string& text, Text* target) {
  *target = text;
  return nullptr;
}

}  // namespace

void ConfigFile::Option(const std::string& names,
                        const std::string& /*value_name*/, FlagTarget target,
                        const std::string& /*help*/) {
  targets_.emplace(names.substr(names.find("--") + 2), target);
}

absl::Status ConfigFile::Read(const std::string& path,
                              const std::function<absl::Status()>& check) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenRegularFile(path));
  const std::string bytes = ReadAt(file.get(), 0, kLargestConfig + 1);
  if (bytes.size() > kLargestConfig || bytes.find('\0') != bytes.npos) {
    return UsageError(path + ": a config file is UTF-8 text of at most 1 MiB");
  }
  const std::string text =
      absl::StrReplaceAll(absl::StripPrefix(bytes, kByteOrderMark),
                          {{"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}});
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    absl::Status status = Set(line);
    if (status.ok()) status = check();
    if (!status.ok()) {
      return UsageError(
          absl::StrCat(path, ", line ", number, ": ", status.message()));
    }
  }
  return absl::OkStatus();
}

// A misplaced secret may be on the line, so errors quote no more than its name.
absl::Status ConfigFile::Set(absl::string_view line) {
  std::string name;
  std::string spellings[3];
  if (!RE2::FullMatch(std::string(line), *kConfigLine, &name, &spellings[0],
                      &spellings[1], &spellings[2])) {
    return UsageError("expected NAME = VALUE, in UTF-8");
  }
  const auto found = targets_.find(
      absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", "-"}})));
  if (found == targets_.end()) {
    return UsageError(absl::StrCat(
        "unknown key '", name, "'; the keys are ",
        absl::StrJoin(targets_, ", ", [](std::string* out, const auto& entry) {
          *out += entry.first;
        })));
  }
  const std::string value = absl::StrJoin(spellings, "");
  return std::visit(
      [&]<typename T>(T* target) {
        if (HasValue(target) && !std::is_same_v<T, std::vector<std::string>>) {
          return UsageError(name + " is set twice");
        }
        const char* wanted = value.empty() ? "a value" : Assign(value, target);
        return wanted == nullptr ? absl::OkStatus()
                                 : UsageError(name + " takes " + wanted);
      },
      found->second);
}

void ConfigFile::FillFrom(const ConfigFile& other) {
  for (const auto& entry : targets_) {
    std::visit(
        [&]<typename T>(T* target) {
          if (HasValue(target)) return;
          *target = *std::get<T*>(other.targets_.at(entry.first));
        },
        entry.second);
  }
}

}  // namespace cairn
