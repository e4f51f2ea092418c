#include "userspace/agent/http/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/name_services.h"

namespace cairn {

std::string ListenAddress::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

absl::StatusOr<ListenAddress> ParseListenAddress(absl::string_view text) {
  const size_t colon = text.rfind(':');
  absl::string_view host = colon == text.npos ? "" : text.substr(0, colon);
  const bool has_brackets =
      absl::ConsumePrefix(&host, "[") && absl::ConsumeSuffix(&host, "]");
  uint32_t port = 0;
  if (!absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX ||
      (absl::StrContains(host, ':') && !has_brackets)) {
    return UsageError(absl::StrCat(
        "--listen takes PORT, HOST:PORT or [IPV6]:PORT, not '", text, "'"));
  }
  ListenAddress address = {.port = static_cast<uint16_t>(port)};
  // "localhost" may stand for ::1 alone, where clients try 127.0.0.1.
  if (!host.empty() && host != "localhost") address.host = std::string(host);
  return address;
}

absl::StatusOr<Listener> Listen(ListenAddress address) {
  const std::string failure = "cannot listen on " + address.ToString();
  const addrinfo wanted = {.ai_flags = AI_NUMERICSERV,
                           .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  UseBuiltInNameServices();
  if (const int error =
          getaddrinfo(address.host.c_str(), absl::StrCat(address.port).c_str(),
                      &wanted, &found)) {
    return absl::NotFoundError(failure + ": " + gai_strerror(error));
  }
  const absl::Cleanup free = [&] { freeaddrinfo(found); };
  UniqueFd fd(
      socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;
  // The port is at the same place in an IPv4 address.
  sockaddr_in6 bound{};
  socklen_t size = sizeof(bound);
  if (!fd.valid() ||
      setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
      bind(fd.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return ErrnoError(failure);
  }
  address.port = ntohs(bound.sin6_port);
  return Listener{std::move(fd), std::move(address)};
}

}  // namespace cairn
