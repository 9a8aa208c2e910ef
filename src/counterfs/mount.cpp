#include "counterfs/mount.h"

#include <linux/capability.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <memory>
#include <utility>

#include "base/text.h"
#include "counterfs/fuse_library.h"
#include "record/signals.h"

namespace stipple::counterfs {
namespace {

// The kernel passes a long read on in pieces of 256 pages, the first of which may lack part of a page.
constexpr size_t kShortestPiece = 255 * 4096;

bool is_administrator(pid_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  for (std::string_view line : split(status, '\n')) {
    if (take_word(line) == "CapEff:") return (parse_number<uint64_t>(line, 16).value_or(0) >> CAP_SYS_ADMIN & 1) != 0;
  }
  return false;
}

// Answers the kernel's requests. An inode is a node's number plus one.
class Server {
 public:
  explicit Server(CounterFiles& files) : files_(files), nodes_(files.tree().nodes()) {}

  void lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
    const std::string& directory = nodes_[parent - 1].path;
    const auto node = files_.tree().find(directory.empty() ? name : directory + "/" + name);
    if (!node) return refuse(request, ENOENT);
    const fuse_entry_param entry{.ino = *node + 1, .attr = status_of(*node)};
    STIPPLE_FUSE(reply_entry)(request, &entry);
  }

  void describe(fuse_req_t request, fuse_ino_t inode) {
    const struct stat status = status_of(inode - 1);
    STIPPLE_FUSE(reply_attr)(request, &status, 0);
  }

  void list(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset) {
    std::string entries(size, '\0');
    size_t used = 0;
    for (size_t node = offset + 1; node < nodes_.size(); ++node) {
      if (nodes_[node].parent != inode - 1) continue;
      const struct stat status = status_of(node);
      const std::string name(file_name(nodes_[node].path));
      const size_t length = STIPPLE_FUSE(add_direntry)(request, entries.data() + used, size - used, name.c_str(),
                                                       &status, static_cast<off_t>(node));
      if (length > size - used) break;
      used += length;
    }
    reply(request, std::string_view(entries).substr(0, used));
  }

  void open(fuse_req_t request, fuse_ino_t inode, fuse_file_info* file) {
    if (files_.is_buffer(inode - 1)) {
      const int error = files_.open_buffer(is_administrator(STIPPLE_FUSE(req_ctx)(request)->pid));
      if (error != 0) return refuse(request, error);
    }
    file->direct_io = 1;
    file->fh = ++handles_;
    if (STIPPLE_FUSE(reply_open)(request, file) != 0) forget(inode, file->fh);
  }

  void release(fuse_req_t request, fuse_ino_t inode, fuse_file_info* file) {
    forget(inode, file->fh);
    refuse(request, 0);
  }

  void read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset, fuse_file_info* file) {
    if (files_.is_buffer(inode - 1)) return read_buffer(request, size);
    const Node& node = nodes_[inode - 1];
    if (!node.read) return refuse(request, EINVAL);
    // A text that is read in pieces must not change in between.
    std::string& text = texts_[file->fh];
    if (offset == 0 || text.empty()) text = node.read();
    reply(request, std::string_view(text).substr(std::min<size_t>(offset, text.size()), size));
  }

  void write(fuse_req_t request, fuse_ino_t inode, const char* text, size_t size, off_t offset) {
    if (const int error = files_.tree().write(inode - 1, offset, {text, size})) return refuse(request, error);
    STIPPLE_FUSE(reply_write)(request, size);
  }

  // Answers a waiting read of the buffer if it is due.
  void wake_reader() {
    auto words = reader_ != nullptr ? files_.take_buffer() : std::nullopt;
    if (!words) return;
    taken_ = std::move(*words);
    delivered_ = 0;
    deliver(std::exchange(reader_, nullptr), reader_size_);
  }

  void interrupt(fuse_req_t request) {
    if (request == reader_) refuse(std::exchange(reader_, nullptr), EINTR);
  }

 private:
  static void refuse(fuse_req_t request, int error) { STIPPLE_FUSE(reply_err)(request, error); }
  static void reply(fuse_req_t request, std::string_view bytes) {
    STIPPLE_FUSE(reply_buf)(request, bytes.data(), bytes.size());
  }

  struct stat status_of(size_t node) const {
    struct stat status {};
    status.st_ino = node + 1;
    status.st_mode = nodes_[node].mode;
    status.st_nlink = 1;
    status.st_uid = geteuid();
    status.st_gid = getegid();
    return status;
  }

  void forget(fuse_ino_t inode, uint64_t handle) {
    texts_.erase(handle);
    if (!files_.is_buffer(inode - 1)) return;
    files_.close_buffer();
    read_goes_on_ = false;
  }

  void read_buffer(fuse_req_t request, size_t size) {
    if (read_goes_on_) return deliver(request, size);
    const size_t whole = files_.buffer_bytes();
    if (size != whole && std::min(size, whole) < kShortestPiece) return refuse(request, EINVAL);
    if (reader_ != nullptr) return refuse(request, EBUSY);
    if (STIPPLE_FUSE(req_interrupted)(request) != 0) return refuse(request, EINTR);
    reader_ = request;
    reader_size_ = size;
    STIPPLE_FUSE(req_interrupt_func)
    (
        request, [](fuse_req_t interrupted, void* self) { static_cast<Server*>(self)->interrupt(interrupted); }, this);
  }

  void deliver(fuse_req_t request, size_t size) {
    const std::string_view all(reinterpret_cast<const char*>(taken_.data()), taken_.size() * sizeof(uint64_t));
    const std::string_view piece = all.substr(delivered_, size);
    delivered_ += piece.size();
    read_goes_on_ = piece.size() == size && delivered_ < files_.buffer_bytes();
    reply(request, piece);
  }

  CounterFiles& files_;
  const std::vector<Node>& nodes_;
  uint64_t handles_ = 0;
  std::map<uint64_t, std::string> texts_;
  fuse_req_t reader_ = nullptr;
  size_t reader_size_ = 0;
  std::vector<uint64_t> taken_;
  size_t delivered_ = 0;
  bool read_goes_on_ = false;  // The next request is another piece of the same read.
};

Server& server_of(fuse_req_t request) { return *static_cast<Server*>(STIPPLE_FUSE(req_userdata)(request)); }

fuse_lowlevel_ops operations() {
  fuse_lowlevel_ops table{};
  table.lookup = [](auto request, auto... rest) { server_of(request).lookup(request, rest...); };
  table.getattr = [](auto request, auto inode, auto...) { server_of(request).describe(request, inode); };
  // A shell truncates a file before it writes.
  table.setattr = [](auto request, auto inode, auto...) { server_of(request).describe(request, inode); };
  table.readdir = [](auto request, auto inode, auto size, auto offset, auto...) {
    server_of(request).list(request, inode, size, offset);
  };
  table.open = [](auto request, auto... rest) { server_of(request).open(request, rest...); };
  table.release = [](auto request, auto... rest) { server_of(request).release(request, rest...); };
  table.read = [](auto request, auto... rest) { server_of(request).read(request, rest...); };
  table.write = [](auto request, auto inode, auto text, auto size, auto offset, auto...) {
    server_of(request).write(request, inode, text, size, offset);
  };
  return table;
}

struct Unmounter {
  void operator()(fuse_session* session) const {
    unmount(session);
    destroy(session);
  }
  decltype(&fuse_session_unmount) unmount = STIPPLE_FUSE(session_unmount);
  decltype(&fuse_session_destroy) destroy = STIPPLE_FUSE(session_destroy);
};

bool asked_to_end(Signals& signals) {
  bool asked = false;
  while (const auto signal = signals.next()) asked = asked || signal->number != SIGCHLD;
  return asked;
}

}  // namespace

void serve(const std::string& directory, CounterFiles& files, RecorderProcess& recorder,
           const std::function<void()>& on_mounted) {
  Signals signals;
  Server server(files);
  std::string program = "stipple";
  std::string options = "-odefault_permissions,fsname=stipple,subtype=counterfs";
  std::array words{program.data(), options.data()};
  fuse_args arguments{static_cast<int>(words.size()), words.data(), 0};
  const fuse_lowlevel_ops table = operations();
  const std::unique_ptr<fuse_session, Unmounter> session(
      STIPPLE_FUSE(session_new)(&arguments, &table, sizeof table, &server));
  STIPPLE_FUSE(opt_free_args)(&arguments);
  if (session == nullptr || STIPPLE_FUSE(session_mount)(session.get(), directory.c_str()) != 0) {
    throw Error("cannot mount {}", directory);
  }
  recorder.keep_from_recorders(STIPPLE_FUSE(session_fd)(session.get()));
  on_mounted();

  fuse_buf request{};  // NOLINT(bugprone-invalid-enum-default-initialization): its flags are a set of bits.
  while (STIPPLE_FUSE(session_exited)(session.get()) == 0 && !asked_to_end(signals)) {
    std::array<pollfd, 3> sources{{{STIPPLE_FUSE(session_fd)(session.get()), POLLIN},
                                   {recorder.descriptor(), POLLIN},
                                   {signals.descriptor(), POLLIN}}};
    poll(sources.data(), sources.size(), -1);
    if (sources[1].revents != 0) recorder.receive();
    if (sources[0].revents != 0 && STIPPLE_FUSE(session_receive_buf)(session.get(), &request) > 0) {
      STIPPLE_FUSE(session_process_buf)(session.get(), &request);
    }
    server.wake_reader();
  }
  std::free(request.mem);
  recorder.stop();
  server.wake_reader();
}

}  // namespace stipple::counterfs
