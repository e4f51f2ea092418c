#include "userspace/recorder/launched_command.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "absl/strings/match.h"
#include "userspace/base/errors.h"

namespace cairn {
namespace {

bool Become(const User& user) {
  if (user.uid == geteuid()) return true;
  setenv("HOME", user.home.c_str(), 1);
  setenv("USER", user.name.c_str(), 1);
  setenv("LOGNAME", user.name.c_str(), 1);
  return setgroups(user.groups.size(), user.groups.data()) == 0 &&
         setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

// Waits for a byte on `channel`, and sends errno back if it cannot exec.
[[noreturn]] void RunChild(int channel, std::vector<std::string> words,
                           const std::optional<User>& user) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  signal(SIGXFSZ, SIG_DFL);
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1) _exit(1);
  if (!user || Become(*user)) execvp(arguments[0], arguments.data());
  const int error = errno;
  send(channel, &error, sizeof(error), MSG_NOSIGNAL);
  _exit(127);
}

}  // namespace

absl::StatusOr<LaunchedCommand> LaunchedCommand::Prepare(
    const std::vector<std::string>& words, const std::optional<User>& user,
    int output) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoError("cannot launch " + words[0]);
  }
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  // If our parent left this ignored, the exit status would be thrown away.
  signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork();
  if (pid < 0) return ErrnoError("cannot launch " + words[0]);
  if (pid == 0) {
    ours.Reset();
    if (output == kNoStreams) {
      output = open("/dev/null", O_RDWR | O_CLOEXEC);
      dup2(output, STDIN_FILENO);
      dup2(output, STDERR_FILENO);
    }
    dup2(output, STDOUT_FILENO);
    RunChild(theirs.get(), words, user);
  }
  return LaunchedCommand(words[0], pid, std::move(ours));
}

absl::Status LaunchedCommand::Release() {
  const UniqueFd channel = std::move(channel_);
  send(channel.get(), "g", 1, MSG_NOSIGNAL);
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(channel.get(), &error, sizeof(error))) > 0) {
    if (error == ENOENT && absl::StrContains(name_, '/') &&
        access(name_.c_str(), F_OK) == 0) {
      return absl::NotFoundError(
          "cannot run " + name_ +
          ": its interpreter is missing, or its #! line ends in CRLF");
    }
    return ErrnoError("cannot run " + name_, error);
  }
  return absl::OkStatus();
}

std::optional<int> LaunchedCommand::ExitStatus() {
  int status = 0;
  if (!exit_status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_status_ =
        WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_status_;
}

}  // namespace cairn
