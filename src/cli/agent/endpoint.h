// Go's /debug/pprof/profile over HTTP. libmicrohttpd is loaded for it, and serves each connection on a thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace stipple::agent {

struct ListenAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0 for any that is free.

  // "PORT", "IPV4:PORT" or "[IPV6]:PORT". Throws UsageError.
  static ListenAddress parse(const std::string& text);
};

class Endpoint {
 public:
  // Gets the nanoseconds to profile for and a test of whether the client still waits, and returns the profile or
  // throws. It is called on many threads at once.
  using Handler = std::function<std::string(uint64_t, const std::function<bool()>&)>;

  Endpoint(const ListenAddress& address, Handler handler);
  // Waits for the handlers that are running, and a moment for their replies to be taken.
  ~Endpoint();

  const std::string& url() const { return url_; }

 private:
  class Server;

  std::string url_;
  std::unique_ptr<Server> server_;
};

}  // namespace stipple::agent
