#include "counterfs/recorder_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "counterfs/stream_translator.h"

namespace stipple::counterfs {
namespace {

// A message is its kind, the size of its contents as a u32, and the contents.
enum Message : uint8_t { kCookie, kSample, kLost, kFailure, kEnd };
constexpr size_t kHeaderSize = 5;
constexpr size_t kBatchSize = 64 << 10;

class Sender final : public Listener {
 public:
  explicit Sender(Descriptor channel) : channel_(std::move(channel)) {}

  void on_cookie(uint64_t cookie, std::string_view path) override {
    contents_.u64(cookie);
    contents_.bytes(as_bytes(path));
    send(kCookie);
  }
  void on_sample(const StreamSample& sample) override {
    sample.encode(contents_);
    send(kSample);
  }
  void on_lost(uint64_t total) override {
    contents_.u64(total);
    send(kLost);
  }
  void on_failure(std::string_view reason) {
    contents_.bytes(as_bytes(reason));
    send(kFailure);
  }
  void on_end() override {
    send(kEnd);
    channel_ = Descriptor();
  }

 private:
  void send(Message kind) {
    batch_.u8(kind);
    batch_.u32(static_cast<uint32_t>(contents_.size()));
    batch_.bytes(contents_.view());
    contents_.clear();
    if (kind <= kSample && batch_.size() < kBatchSize) return;
    // If the file system is gone, the recording is about to be told to end.
    write_all(channel_.get(), batch_.view());
    batch_.clear();
  }

  Descriptor channel_;
  ByteWriter contents_;
  ByteWriter batch_;
};

[[noreturn]] void run_recorder(const RecorderProcess::Record& record, const std::vector<Selection>& events,
                               Descriptor channel) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  Sender sender(std::move(channel));
  Profile profile;
  StreamTranslator translator(profile, events, sender);
  const auto tick = [&] { sender.on_lost(profile.quality.total(Shortfall::kLost)); };
  const auto finish = [&] {
    tick();
    sender.on_end();
  };
  try {
    record(events, {profile, translator, tick, finish});
  } catch (const std::exception& error) {
    sender.on_failure(error.what());
  }
  _exit(0);
}

}  // namespace

void RecorderProcess::start(const std::vector<Selection>& events, Listener& listener) {
  // An earlier recorder stays for as long as its command does.
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot start a recorder: {}", describe_errno());
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw Error("cannot start a recorder: {}", describe_errno());
  if (pid_ == 0) {
    ours = Descriptor();
    close(private_descriptor_);
    run_recorder(record_, events, std::move(theirs));
  }
  theirs = Descriptor();
  channel_ = std::move(ours);
  listener_ = &listener;
  started_ = ended_ = false;
  failure_ = "the recorder ended before it began";
  received_.clear();
  while (channel_ && !started_) receive();
  if (!started_) throw Error("{}", failure_);
}

void RecorderProcess::stop() {
  if (channel_) kill(pid_, SIGTERM);
  while (channel_) receive();
}

void RecorderProcess::receive() {
  std::array<uint8_t, kBatchSize> bytes{};
  const ssize_t size = TEMP_FAILURE_RETRY(read(channel_.get(), bytes.data(), bytes.size()));
  if (size <= 0) {
    channel_ = Descriptor();
    if (started_ && !ended_) explain_("the recorder was killed, and its last samples are lost");
    if (started_) listener_->on_end();
    return;
  }
  received_.insert(received_.end(), bytes.begin(), bytes.begin() + size);
  ByteReader messages(received_);
  while (messages.remaining() >= kHeaderSize &&
         messages.remaining() - kHeaderSize >= messages.at(messages.position() + 1).u32()) {
    const uint8_t kind = messages.u8();
    deliver(kind, messages.part(messages.u32()));
  }
  received_.erase(received_.begin(), received_.begin() + static_cast<ptrdiff_t>(messages.position()));
}

void RecorderProcess::deliver(uint8_t kind, ByteReader message) {
  ended_ = kind == kFailure || kind == kEnd;
  if (kind == kEnd) return;
  if (kind == kFailure) {
    failure_ = as_text(message.rest());
    if (started_) explain_(failure_);
    return;
  }
  started_ = true;
  if (kind == kLost) return listener_->on_lost(message.u64());
  if (kind == kCookie) {
    const uint64_t cookie = message.u64();
    return listener_->on_cookie(cookie, as_text(message.rest()));
  }
  sample_.decode(message);
  listener_->on_sample(sample_);
}

}  // namespace stipple::counterfs
