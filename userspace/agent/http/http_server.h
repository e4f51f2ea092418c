#ifndef CAIRN_USERSPACE_AGENT_HTTP_HTTP_SERVER_H_
#define CAIRN_USERSPACE_AGENT_HTTP_HTTP_SERVER_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/agent/http/connection_deadlines.h"
#include "userspace/base/unique_fd.h"

struct MHD_Connection;
struct MHD_Daemon;

namespace cairn {

struct HttpRequest {
  std::string path;
  std::function<std::optional<std::string>(const char* name)> parameter;
  std::function<bool()> is_abandoned;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
};

struct HttpLimits {
  unsigned connections = 64;
  size_t request_bytes = 16 << 10;
  std::chrono::milliseconds to_ask = std::chrono::seconds(5);
  std::chrono::milliseconds to_read_answer = std::chrono::seconds(30);
};

// The agent's HTTP server. It answers GET and HEAD through libmicrohttpd.
// Each connection carries one request and has a thread
// of its own, so the handler may block, and must be thread-safe. A client has a
// deadline for sending its request and another for reading the answer. None
// applies while the handler runs, so the handler bounds its own time.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      UniqueFd listening_socket, Handler handler, HttpLimits limits = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Gives answers that are under way a moment to get out.
  ~HttpServer();

 private:
  struct Callbacks;

  HttpServer(Handler handler, HttpLimits limits)
      : handler_(std::move(handler)), limits_(limits) {}
  HttpResponse Answer(MHD_Connection* connection, const char* path);

  const Handler handler_;
  const HttpLimits limits_;
  ConnectionDeadlines deadlines_;
  std::atomic<int> answering_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_HTTP_SERVER_H_
