#include "userspace/top/mailbox.h"

#include <sys/eventfd.h>

#include <utility>

namespace cairn {

Mailbox::Mailbox(size_t most_recordings)
    : most_recordings_(most_recordings),
      bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Mailbox::Send(Recording recording) {
  const std::lock_guard lock(mutex_);
  mail_.recordings.push_back(std::move(recording));
  if (mail_.recordings.size() > most_recordings_) mail_.recordings.pop_front();
  eventfd_write(bell_.get(), 1);
}

void Mailbox::Warn(std::string warning) {
  const std::lock_guard lock(mutex_);
  mail_.warnings.push_back(std::move(warning));
  eventfd_write(bell_.get(), 1);
}

void Mailbox::Explain(std::optional<Diagnosis> diagnosis) {
  const std::lock_guard lock(mutex_);
  mail_.diagnosis = std::move(diagnosis);
}

void Mailbox::Close() {
  const std::lock_guard lock(mutex_);
  mail_.is_last = true;
  eventfd_write(bell_.get(), 1);
}

Mailbox::Mail Mailbox::Take() {
  const std::lock_guard lock(mutex_);
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  return std::exchange(mail_, {.diagnosis = mail_.diagnosis});
}

}  // namespace cairn
