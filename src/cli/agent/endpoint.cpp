#include "cli/agent/endpoint.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>

#include <atomic>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/shared_library.h"

namespace stipple::agent {
namespace {

constexpr std::string_view kPath = "/debug/pprof/profile";
constexpr uint64_t kDefaultSeconds = 30;
constexpr uint64_t kMostSeconds = 600;
constexpr unsigned kMostRequests = 16;
constexpr unsigned kMostConnections = 4 * kMostRequests;  // With room to tell others why they are refused.
constexpr unsigned kIdleSeconds = 30;

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// Null unless the host is an address: a name is never looked up.
Resolved resolve(const ListenAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int failure = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  return {failure == 0 ? found : nullptr, freeaddrinfo};
}

std::string spell(const ListenAddress& address) {
  const bool bracketed = address.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", bracketed ? "[" + address.host + "]" : address.host, address.port);
}

// Sets the port to the one that it got.
Descriptor listen_on(ListenAddress& address) {
  const Resolved place = resolve(address);
  Descriptor listener(socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;
  sockaddr_in6 bound{};  // Both families have the port in the same place.
  socklen_t size = sizeof bound;
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(listener.get(), place->ai_addr, place->ai_addrlen) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    throw Error("cannot listen on {}: {}", spell(address), describe_errno());
  }
  address.port = ntohs(bound.sin6_port);
  return listener;
}

}  // namespace

ListenAddress ListenAddress::parse(const std::string& text) {
  ListenAddress address;
  const size_t colon = text.rfind(':');
  const auto port = parse_number<uint16_t>(std::string_view(text).substr(colon + 1));
  if (colon != std::string::npos && colon > 0) {
    const bool bracketed = text.front() == '[' && text[colon - 1] == ']';
    address.host = bracketed ? text.substr(1, colon - 2) : text.substr(0, colon);
  }
  if (!port || !resolve(address)) {
    throw UsageError("--listen takes a port, or an address and a port as in 127.0.0.1:6060 or [::1]:6060, not '{}'",
                     text);
  }
  address.port = *port;
  return address;
}

class Endpoint::Server {
 public:
  Server(const Descriptor& listener, Handler handler) : handler_(std::move(handler)) {
    // The daemon closes its descriptor.
    daemon_ =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, nullptr,
                         nullptr, on_request, this, MHD_OPTION_LISTEN_SOCKET, fcntl(listener.get(), F_DUPFD_CLOEXEC, 0),
                         MHD_OPTION_CONNECTION_LIMIT, kMostConnections, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
                         MHD_OPTION_NOTIFY_COMPLETED, on_replied, this, MHD_OPTION_END);
    if (daemon_ == nullptr) throw Error("cannot start the HTTP server: {}", describe_errno());
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    constexpr int kMostPauses = 100;
    for (int i = 0; i < kMostPauses && requests_ > 0; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MHD_stop_daemon(daemon_);
  }

 private:
  static MHD_Result on_request(void* server, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* /*body*/, size_t* /*size*/, void** state) {
    auto* self = static_cast<Server*>(server);
    if (std::exchange(*state, self) == nullptr && ++self->requests_ > kMostRequests) {
      return self->reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                         fmt::format("{} requests are running already\n", kMostRequests));
    }
    return self->answer(connection, path, method);
  }

  static void on_replied(void* server, MHD_Connection* /*connection*/, void** state,
                         MHD_RequestTerminationCode /*why*/) {
    if (std::exchange(*state, nullptr) != nullptr) --static_cast<Server*>(server)->requests_;
  }

  MHD_Result answer(MHD_Connection* connection, std::string_view path, std::string_view method) const {
    if (path != kPath) return reply(connection, MHD_HTTP_NOT_FOUND, fmt::format("only {} is served\n", kPath));
    if (method != "GET") return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served\n");
    const char* given = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
    const uint64_t seconds = given == nullptr ? kDefaultSeconds : parse_number<uint64_t>(given).value_or(0);
    if (seconds == 0 || seconds > kMostSeconds) {
      return reply(connection, MHD_HTTP_BAD_REQUEST, fmt::format("seconds must be from 1 to {}\n", kMostSeconds));
    }
    pollfd client{MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLRDHUP, 0};
    // A client that has left looks like one that only sends no more, so it is given up only when its place is needed.
    const auto is_wanted = [&] { return requests_ < kMostRequests || poll(&client, 1, 0) <= 0; };
    try {
      return reply(connection, MHD_HTTP_OK, handler_(seconds * kSecond, is_wanted));
    } catch (const std::exception& error) {
      return reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE, fmt::format("{}\n", error.what()));
    }
  }

  MHD_Result reply(MHD_Connection* connection, unsigned status, std::string body) const {
    MHD_Response* response = MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, "Content-Type",
                            status == MHD_HTTP_OK ? "application/octet-stream" : "text/plain; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    // It makes pprof show the text of an error.
    if (status != MHD_HTTP_OK) MHD_add_response_header(response, "X-Go-Pprof", "1");
    const MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
  }

  SharedLibrary library_{"libmicrohttpd.so.12", "serve profiles"};
  STIPPLE_IMPORT(library_, MHD_start_daemon);
  STIPPLE_IMPORT(library_, MHD_stop_daemon);
  STIPPLE_IMPORT(library_, MHD_get_connection_info);
  STIPPLE_IMPORT(library_, MHD_lookup_connection_value);
  STIPPLE_IMPORT(library_, MHD_create_response_from_buffer);
  STIPPLE_IMPORT(library_, MHD_add_response_header);
  STIPPLE_IMPORT(library_, MHD_queue_response);
  STIPPLE_IMPORT(library_, MHD_destroy_response);
  Handler handler_;
  std::atomic<unsigned> requests_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

Endpoint::Endpoint(const ListenAddress& address, Handler handler) {
  ListenAddress bound = address;
  server_ = std::make_unique<Server>(listen_on(bound), std::move(handler));
  url_ = fmt::format("http://{}{}", spell(bound), kPath);
}

Endpoint::~Endpoint() = default;

}  // namespace stipple::agent
