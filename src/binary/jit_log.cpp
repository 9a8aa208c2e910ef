#include "binary/jit_log.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr size_t kLongestEntry = 64 << 10;  // Without its code.

constexpr uint32_t kMagic = 0x4a695444;
constexpr uint32_t kHeaderSize = 40;
constexpr uint64_t kProcessorClock = 1;
constexpr uint32_t kPrefixSize = 16;
constexpr uint32_t kLoad = 0;
constexpr uint32_t kMove = 1;

std::optional<uint64_t> take_hexadecimal(std::string_view& line) {
  const std::string_view word = take_word(line);
  return parse_number<uint64_t>(word.substr(word.starts_with("0x") ? 2 : 0), 16);
}

std::optional<JitEntry> parse_line(std::string_view line) {
  const auto start = take_hexadecimal(line);
  const auto size = take_hexadecimal(line);
  if (!start || !size || trim(line).empty()) return std::nullopt;
  return JitEntry{RuntimeAddress(*start), *size, trim(line)};
}

}  // namespace

std::vector<uint8_t> read_part(const Descriptor& file, uint64_t offset, size_t size) {
  std::vector<uint8_t> bytes(size);
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

bool PerfMapReader::read(const Descriptor& file, const JitEntrySink& sink) {
  if (as_text(read_part(file, position_ - last_line_.size(), last_line_.size())) != last_line_) *this = {};
  bool sound = true;
  while (true) {
    const std::vector<uint8_t> part = read_part(file, position_, kLongestEntry);
    std::string_view text = as_text(part);
    if (text.find('\n') == std::string_view::npos) return sound && text.size() < kLongestEntry;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
      last_line_ = text.substr(0, end + 1);
      position_ += end + 1;
      const auto entry = parse_line(text.substr(0, end));
      if (entry) sink(*entry);
      sound = sound && (entry || end == 0);
    }
  }
}

void JitdumpReader::look_again() {
  struct stat status {};
  if (fstat(file_.get(), &status) == 0) size_ = status.st_size;
  next_time_ = 0;
}

bool JitdumpReader::read_header() {
  const std::vector<uint8_t> bytes = read_part(file_, 0, kHeaderSize);
  if (bytes.size() < kHeaderSize) return false;
  order_ = ByteReader(bytes).u32() == kMagic ? std::endian::little : std::endian::big;
  const ByteReader header(bytes, order_);
  position_ = header.at(8).u32();
  if (header.at(0).u32() != kMagic || position_ < kHeaderSize) throw FormatError("it has no jitdump header");
  timed_ = (header.at(32).u64() & kProcessorClock) == 0;
  return true;
}

void JitdumpReader::read_until(uint64_t time, const JitEntrySink& sink) {
  if (time < next_time_) return;
  next_time_ = UINT64_MAX;
  if (position_ == 0 && !read_header()) return;
  while (position_ + kPrefixSize <= size_) {
    const std::vector<uint8_t> bytes = read_part(file_, position_, kPrefixSize);
    ByteReader prefix(bytes, order_);
    const uint32_t type = prefix.u32();
    const uint32_t size = prefix.u32();
    const uint64_t written = prefix.u64();
    if (size < kPrefixSize) throw FormatError("a record is shorter than its prefix");
    if (position_ + size > size_) return;
    // A time that has yet to come is from another clock.
    if (timed_ && written > time && written <= now()) {
      next_time_ = written;
      return;
    }
    if (type == kLoad || type == kMove) read_record(type, size, sink);
    position_ += size;
  }
}

void JitdumpReader::read_record(uint32_t type, uint32_t size, const JitEntrySink& sink) {
  const std::vector<uint8_t> bytes = read_part(file_, position_, std::min<size_t>(size, kLongestEntry));
  ByteReader record(bytes, order_);
  record.skip(kPrefixSize + 16);  // The process, the thread and a second copy of the address.
  JitEntry entry;
  if (type == kMove) entry.moved_from = RuntimeAddress(record.u64());
  entry.start = RuntimeAddress(record.u64());
  entry.size = record.u64();
  if (type == kLoad) {
    record.skip(8);
    entry.name = record.c_string();
    if (size - record.position() >= entry.size) entry.code_offset = position_ + record.position();
  }
  sink(entry);
}

}  // namespace stipple
