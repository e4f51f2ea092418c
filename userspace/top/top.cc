#include "userspace/top/top.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "userspace/base/status_macros.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/symbolize/symbolizer.h"
#include "userspace/top/board.h"
#include "userspace/top/mailbox.h"
#include "userspace/top/terminal.h"

namespace cairn {
namespace {

// One second at 99 Hz is too few samples for a list that holds still.
constexpr size_t kSecondsOnScreen = 5;
// Finding out why there are no samples may read all of /proc.
constexpr size_t kSecondsPerDiagnosis = 5;
constexpr size_t kFirstDiagnosis = 2;

void MaskTerminalSignals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGWINCH);
  sigaddset(&signals, SIGTSTP);
  pthread_sigmask(how, &signals, nullptr);
}

// A run of `cairn top`. The calling thread samples, and cuts a profile each
// second. Another names those, draws them and takes the keys, since naming a
// large binary may take longer than the ring buffer can wait.
class Top {
 public:
  explicit Top(TopOptions options)
      : options_(std::move(options)),
        has_screen_(isatty(STDOUT_FILENO) && isatty(STDIN_FILENO)),
        seconds_(options_.window_seconds.value_or(has_screen_ ? kSecondsOnScreen
                                                              : 1)),
        mailbox_(seconds_ + 1),
        recent_(seconds_),
        board_(options_.live, options_.by, options_.order, recent_),
        symbolizer_({.debug_dirs = options_.session.pipeline.debug_dirs,
                     .messages = {.warn = WarnByMail()},
                     .is_continuous = true}) {}

  absl::StatusOr<int> Run() {
    ASSIGN_OR_RETURN(const auto session, Session::Open(ToSessionOptions()));
    if (has_screen_) {
      ASSIGN_OR_RETURN(terminal_, Terminal::Open());
      MaskTerminalSignals(SIG_BLOCK);
    }
    // After Open, which blocks the signals that end the run, and before Start,
    // which raises the calling thread's priority.
    std::thread display([this] { Display(); });
    const absl::Status started = session->Start();
    if (started.ok()) SampleUntilOver(*session);
    mailbox_.Close();
    display.join();
    RETURN_IF_ERROR(started);
    RETURN_IF_ERROR(printing_);
    return session->exit_status();
  }

 private:
  WarningSink WarnByMail() {
    return [this](const std::string& warning) { mailbox_.Warn(warning); };
  }

  SessionOptions ToSessionOptions() {
    SessionOptions session = options_.session;
    session.command_output =
        has_screen_ ? LaunchedCommand::kNoStreams : STDERR_FILENO;
    session.capture.warn = WarnByMail();
    session.capture.MakeContinuous();
    session.capture.batches_rules = true;
    return session;
  }

  void SampleUntilOver(Session& session) {
    size_t sent = 0;
    InfoMerger undiagnosed;
    const auto diagnose = [&] {
      mailbox_.Explain(session.Diagnose(std::exchange(undiagnosed, {}).info()));
    };
    for (int64_t cut_ns = MonotonicNanos() + kNanosPerSecond;
         session.RunUntil(cut_ns);) {
      Recording second = session.pipeline().Cut();
      undiagnosed.Add(second.profile).IgnoreError();
      if (++sent % kSecondsPerDiagnosis == kFirstDiagnosis) diagnose();
      mailbox_.Send(std::move(second));
      // More than once if we were stopped, as by Ctrl-Z.
      while (cut_ns <= MonotonicNanos()) cut_ns += kNanosPerSecond;
    }
    Recording rest = session.Finish();
    undiagnosed.Add(rest.profile).IgnoreError();
    if (sent < kFirstDiagnosis) diagnose();
    // A sliver of a second would be the last thing shown, and say little.
    if (sent == 0 || rest.profile.info.duration_ns > kNanosPerSecond / 2) {
      mailbox_.Send(std::move(rest));
    }
  }

  void Display() {
    MaskTerminalSignals(SIG_UNBLOCK);
    for (bool is_over = false; !is_over;) {
      if (terminal_) terminal_->Draw(board_.Render(terminal_->height()));
      pollfd inputs[] = {{mailbox_.fd(), POLLIN},
                         {terminal_ ? STDIN_FILENO : -1, POLLIN}};
      poll(inputs, std::size(inputs), -1);
      if (terminal_ && ((inputs[1].revents & ~POLLIN) != 0 || !TakeKeys()))
        Quit();
      is_over = TakeMail();
    }
    LeaveScreen();
  }

  // False if one asks to quit.
  bool TakeKeys() {
    while (const std::optional<Key> key = terminal_->ReadKey()) {
      if (!board_.Press(*key)) return false;
      // The next key acts on what this one led to.
      board_.Render(terminal_->height());
    }
    return true;
  }

  // True after the last.
  bool TakeMail() {
    Mailbox::Mail mail = mailbox_.Take();
    for (std::string& warning : mail.warnings) {
      if (!terminal_) {
        options_.session.capture.warn(warning);
        continue;
      }
      board_.Say(warning);
      held_warnings_.push_back(std::move(warning));
    }
    if (terminal_) {
      board_.Explain(mail.diagnosis);
    } else if (mail.diagnosis && !has_quit_ &&
               cures_told_.insert(mail.diagnosis->cure).second) {
      options_.session.capture.warn(mail.diagnosis->why + "; " +
                                    mail.diagnosis->cure);
    }
    for (Recording& recording : mail.recordings) {
      if (has_quit_) break;
      symbolizer_.Symbolize(recording.profile, recording.origins);
      recent_.Add(std::move(recording.profile));
      board_.Update(recent_);
      if (!has_screen_) Print();
    }
    return mail.is_last;
  }

  void Print() {
    if (fputs(board_.AsText(options_.rows).c_str(), stdout) >= 0 &&
        fflush(stdout) == 0)
      return;
    // A reader such as `head` has seen enough.
    if (errno != EPIPE)
      printing_ = ErrnoError("cannot write to standard output");
    Quit();
  }

  void Quit() {
    if (std::exchange(has_quit_, true)) return;
    LeaveScreen();
    kill(getpid(), SIGTERM);
  }

  // What was on it stays, as a plain table.
  void LeaveScreen() {
    if (!terminal_) return;
    terminal_ = nullptr;
    for (const std::string& warning : held_warnings_)
      options_.session.capture.warn(warning);
    if (!recent_.empty()) Print();
  }

  const TopOptions options_;
  const bool has_screen_;
  const size_t seconds_;
  Mailbox mailbox_;

  // The rest is the display thread's.
  RecentSamples recent_;
  Board board_;
  Symbolizer symbolizer_;
  std::unique_ptr<Terminal> terminal_;
  std::vector<std::string> held_warnings_;
  std::set<std::string> cures_told_;
  bool has_quit_ = false;
  absl::Status printing_;
};

}  // namespace

absl::StatusOr<int> RunTop(TopOptions options) {
  return Top(std::move(options)).Run();
}

}  // namespace cairn
