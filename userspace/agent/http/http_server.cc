#include "userspace/agent/http/http_server.h"

#include <microhttpd.h>
#include <poll.h>

#include <thread>
#include <utility>

#include "absl/strings/string_view.h"
#include "userspace/base/errors.h"

namespace cairn {
namespace {

int SocketOf(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
      ->connect_fd;
}

MHD_Result SendResponse(MHD_Connection* connection, HttpResponse response) {
  MHD_Response* queued = MHD_create_response_from_buffer(
      response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
  if (queued == nullptr) return MHD_NO;
  MHD_add_response_header(queued, "Content-Type", response.content_type);
  MHD_add_response_header(queued, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(queued, "Connection", "close");
  if (response.status == MHD_HTTP_METHOD_NOT_ALLOWED) {
    MHD_add_response_header(queued, "Allow", "GET, HEAD");
  }
  const MHD_Result result =
      MHD_queue_response(connection, response.status, queued);
  MHD_destroy_response(queued);
  return result;
}

}  // namespace

struct HttpServer::Callbacks {
  // The socket is still open at both calls.
  static void OnConnection(void* self, MHD_Connection* connection,
                           void** /*context*/,
                           MHD_ConnectionNotificationCode code) {
    auto& server = *static_cast<HttpServer*>(self);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
      server.deadlines_.Allow(SocketOf(connection), server.limits_.to_ask);
    } else {
      server.deadlines_.Forget(SocketOf(connection));
    }
  }

  // It answers as soon as the headers are in, so no body is ever read.
  static MHD_Result OnRequest(void* self, MHD_Connection* connection,
                              const char* path, const char* method,
                              const char* /*version*/, const char* /*body*/,
                              size_t* /*body_size*/, void** context) {
    auto& server = *static_cast<HttpServer*>(self);
    if (std::exchange(*context, self) != nullptr) return MHD_NO;
    ++server.answering_;
    const absl::string_view verb = method;
    return SendResponse(connection,
                        verb == "GET" || verb == "HEAD"
                            ? server.Answer(connection, path)
                            : HttpResponse{MHD_HTTP_METHOD_NOT_ALLOWED,
                                           "only GET is served\n"});
  }

  static void OnAnswered(void* self, MHD_Connection* /*connection*/,
                         void** context, MHD_RequestTerminationCode /*code*/) {
    if (*context != nullptr) --static_cast<HttpServer*>(self)->answering_;
  }
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    UniqueFd listening_socket, Handler handler, HttpLimits limits) {
  std::unique_ptr<HttpServer> server(
      new HttpServer(std::move(handler), limits));
  void* self = server.get();
  // clang-format off
  server->daemon_ = MHD_start_daemon(
      MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
      /*port=*/0, nullptr, nullptr, &Callbacks::OnRequest, self,
      MHD_OPTION_LISTEN_SOCKET, listening_socket.Release(),
      MHD_OPTION_CONNECTION_LIMIT, limits.connections,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, limits.request_bytes,
      MHD_OPTION_NOTIFY_CONNECTION, &Callbacks::OnConnection, self,
      MHD_OPTION_NOTIFY_COMPLETED, &Callbacks::OnAnswered, self,
      MHD_OPTION_END);
  // clang-format on
  if (server->daemon_ == nullptr)
    return ErrnoError("cannot start serving HTTP");
  return server;
}

HttpServer::~HttpServer() {
  if (daemon_ == nullptr) return;
  for (int waits = 0; answering_ > 0 && waits < 100; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  MHD_stop_daemon(daemon_);
}

HttpResponse HttpServer::Answer(MHD_Connection* connection, const char* path) {
  const int socket = SocketOf(connection);
  const auto parameter = [&](const char* name) -> std::optional<std::string> {
    const char* value =
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    if (value == nullptr) return std::nullopt;
    return value;
  };
  const auto is_abandoned = [&] {
    pollfd interest{socket, POLLRDHUP, 0};
    return poll(&interest, 1, 0) > 0;
  };
  deadlines_.Forget(socket);
  HttpResponse response = handler_({path, parameter, is_abandoned});
  deadlines_.Allow(socket, limits_.to_read_answer);
  return response;
}

}  // namespace cairn
