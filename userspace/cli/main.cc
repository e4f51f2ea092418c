#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/cli/command.h"
#include "userspace/query/export/output.h"

namespace cairn {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

// CLI11 would take a file named "[a,b]" for a list. No argument has a NUL.
std::string HideBrackets(const std::string& word) {
  return word.starts_with('[') && word.ends_with(']') ? word + '\0' : word;
}

std::string RestoreBrackets(const std::string& word) {
  return word.substr(0, word.find('\0'));
}

// CLI11 would take "010" for 8, and "" for no value.
std::string RequireWholeNumber(const std::string& word) {
  int64_t number = 0;
  if (absl::SimpleAtoi(word, &number)) return absl::StrCat(number);
  throw CLI::ValidationError("'" + word + "' is not a whole number");
}

std::string RequireNumber(const std::string& word) {
  double number = 0;
  if (absl::SimpleAtod(word, &number)) return word;
  throw CLI::ValidationError("'" + word + "' is not a number");
}

// Adds the numbers that follow words[first] to it. Where pgrep found nothing,
// the next flag must not be taken for the value.
void JoinPids(std::vector<std::string>& words, size_t first) {
  const bool is_missing =
      first == words.size() ||
      (words[first].starts_with('-') &&
       (words[first - 1] == "-p" || words[first - 1] == "--pid"));
  if (is_missing) {
    words.insert(words.begin() + first, ",");
    return;
  }
  const auto next = [&] { return words.begin() + first + 1; };
  while (next() != words.end() && !next()->empty() &&
         std::ranges::all_of(*next(), absl::ascii_isdigit)) {
    absl::StrAppend(&words[first], ",", *next());
    words.erase(next());
  }
}

// Leaves the file of perf's "-i FILE" as a plain argument. False if there is
// no such flag at `place`.
bool DropInputFlag(std::vector<std::string>& words, size_t place) {
  std::string& word = words[place];
  if ((word == "-i" || word == "--input") && place + 1 < words.size()) {
    words.erase(words.begin() + place);
  } else if (word.starts_with("--input=")) {
    word.erase(0, word.find('=') + 1);
  } else {
    return false;
  }
  PrintNote(
      "cairn: -i is not needed: cairn takes a profile as a plain argument");
  return true;
}

class Subcommand : public Flags {
 public:
  Subcommand(CLI::App& program, const CommandEntry& entry)
      : app_(program.add_subcommand(entry.name, entry.summary)),
        command_(entry.make()) {
    app_->footer("");  // Otherwise it inherits the program's.
    command_->Declare(*this);
    if (app_->get_option_no_throw("--freq") != nullptr) AcceptCallGraphFlags();
  }

  void Option(const std::string& names, const std::string& value_name,
              FlagTarget target, const std::string& help) override {
    Add(names, target, help)->type_name(value_name)->allow_extra_args(false);
  }
  void Argument(const std::string& name, FlagTarget target,
                const std::string& help) override {
    const bool has_default =
        std::holds_alternative<std::optional<std::string>*>(target) ||
        std::visit([]<typename T>(const T* value) { return *value != T(); },
                   target);
    Add(name, target, help)->type_name("")->required(!has_default);
    ++arguments_;
  }
  void CommandToLaunch(std::vector<std::string>* target) override {
    launched_ = target;
    // COMMAND is there for the help and refuses every word. The first one then
    // ends the parsing, so that the program's flags are not taken for ours.
    app_->prefix_command()->validate_positionals();
    Add("COMMAND", target, "A program to launch and follow, after --")
        ->type_name("")
        ->check([](const std::string&) { return "is not parsed"; });
  }
  void Footer(const std::string& text) override { app_->footer(text); }

  const CLI::App& app() const { return *app_; }
  Command& command() { return *command_; }
  bool launches() const { return launched_ != nullptr; }

  // Rewrites what CLI11 cannot be taught: the several words of
  // "-p $(pgrep x)", and perf's "-i FILE". The first word is the subcommand.
  void Respell(std::vector<std::string>& words) const {
    int arguments = 0;
    for (size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
      if (!launches() && arguments_ > 0 && DropInputFlag(words, i) &&
          takes_function() && i + 1 < words.size()) {
        // Files come after the function.
        std::rotate(words.begin() + i, words.begin() + i + 1, words.end());
      }
      const std::string& word = words[i];
      if (!word.starts_with('-')) {
        // What follows is the command's own.
        if (++arguments > arguments_ && launches()) return;
      } else if (takes_pids() && (word == "-p" || word == "--pid")) {
        JoinPids(words, ++i);
      } else if (takes_pids() &&
                 (word.starts_with("-p") || word.starts_with("--pid="))) {
        JoinPids(words, i);
      } else if (const CLI::Option* option = app_->get_option_no_throw(word)) {
        i += option->get_expected_min() > 0;
      }
    }
  }

  // Call it after parsing. `from_dashes` is the first "--" and all after it.
  void TakeCommand(const std::vector<std::string>& from_dashes) {
    std::vector<std::string> words = app_->remaining();
    std::ranges::transform(words, words.begin(), RestoreBrackets);
    if (!words.empty() && words[0].starts_with('-')) {
      throw CLI::ExtrasError({words[0]});
    }
    const bool dashes_are_ours = words.empty() && !from_dashes.empty();
    words.insert(words.end(), from_dashes.begin() + dashes_are_ours,
                 from_dashes.end());
    if (dashes_are_ours && words.empty()) {
      throw CLI::ValidationError("a command must follow --");
    }
    *launched_ = std::move(words);
  }

 private:
  bool takes_function() const {
    return app_->get_option_no_throw("FUNCTION") != nullptr;
  }
  bool takes_pids() const { return app_->get_option_no_throw("-p") != nullptr; }

  // People who come from perf type these. The help leaves them out.
  void AcceptCallGraphFlags() {
    app_->add_flag_callback(
            "-g",
            [] {
              PrintNote(
                  "cairn: -g is not needed: cairn always records call stacks");
            })
        ->group("");
    app_->add_option_function<std::string>(
            "--call-graph",
            [](const std::string&) {
              PrintNote(
                  "cairn: --call-graph is not needed: cairn always records "
                  "call "
                  "stacks, by unwind tables unless --unwind fp is given");
            })
        ->group("");
  }

  CLI::Option* Add(const std::string& names, FlagTarget target,
                   const std::string& help) {
    return std::visit(
        [&]<typename T>(T* value) {
          if constexpr (std::is_same_v<T, bool>) {
            return app_->add_flag(names, *value, help);
          } else {
            CLI::Option* option = app_->add_option(names, *value, help);
            if (std::is_same_v<T, std::optional<int64_t>>) {
              option->transform(RequireWholeNumber);
            } else if (std::is_same_v<T, std::optional<double>>) {
              option->transform(RequireNumber);
            }
            return option->transform(RestoreBrackets);  // It runs first.
          }
        },
        target);
  }

  CLI::App* app_;
  std::unique_ptr<Command> command_;
  int arguments_ = 0;  // Positional ones, apart from a command to launch.
  std::vector<std::string>* launched_ = nullptr;
};

// Otherwise the first file that we open would take a closed stream's number,
// and get its text. Writes to the stand-in fail, as they should.
void FillClosedStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  PrintError(std::string(status.message()));
  return IsUsageError(status) ? kExitUsage : kExitFailed;
}

int Main(std::vector<std::string> arguments) {
  CLI::App program("cairn, an eBPF stack profiler", "cairn");
  program.set_version_flag("-V,--version", "cairn " CAIRN_VERSION);
  program.require_subcommand(0, 1);
  program.footer(
      "Start with:  sudo cairn record -d 10 -o flame.html\n"
      "Each subcommand has its own --help.");

  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }

  std::vector<CommandEntry>& entries = RegisteredCommands();
  std::ranges::sort(entries, {}, &CommandEntry::place_in_help);
  std::vector<std::unique_ptr<Subcommand>> subcommands;
  Subcommand* chosen = nullptr;
  for (const CommandEntry& entry : entries) {
    subcommands.push_back(std::make_unique<Subcommand>(program, entry));
    if (!arguments.empty() && arguments[0] == entry.name) {
      chosen = subcommands.back().get();
    }
  }

  if (chosen == nullptr && !arguments.empty() &&
      !arguments[0].starts_with('-')) {
    PrintError("there is no subcommand '" + arguments[0] +
               "'; see 'cairn --help'");
    return kExitUsage;
  }

  if (chosen != nullptr) chosen->Respell(arguments);

  // CLI11 would take these for any other positional argument that is missing.
  const bool launches = chosen != nullptr && chosen->launches();
  const auto dashes =
      launches ? std::ranges::find(arguments, "--") : arguments.end();
  const std::vector<std::string> from_dashes(dashes, arguments.end());
  arguments.erase(dashes, arguments.end());

  try {
    std::ranges::transform(arguments, arguments.begin(), HideBrackets);
    std::ranges::reverse(arguments);
    program.parse(arguments);
    if (launches) chosen->TakeCommand(from_dashes);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    program.exit(help, text);
    return Report(WriteOutput("-", text.str()));
  } catch (const CLI::ParseError& error) {
    PrintError(absl::StrCat(
        error.what(), "; see 'cairn ",
        chosen == nullptr ? "" : chosen->app().get_name() + " ", "--help'"));
    return kExitUsage;
  }
  if (chosen == nullptr) {
    std::cerr << program.help();
    return kExitUsage;
  }
  const absl::StatusOr<int> result = chosen->command().Run();
  return result.ok() ? *result : Report(result.status());
}

}  // namespace
}  // namespace cairn

int main(int argc, char** argv) {
  cairn::FillClosedStandardStreams();
  // A file size limit becomes a failed write, which says why.
  signal(SIGXFSZ, SIG_IGN);
  try {
    return cairn::Main({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    fputs("cairn: out of memory\n", stderr);
  } catch (const std::exception& error) {
    fprintf(stderr, "cairn: %s\n", error.what());
  }
  return cairn::kExitFailed;
}
