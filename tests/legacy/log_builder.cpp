#include "legacy/log_builder.h"

namespace stipple::test {
namespace {

constexpr uint64_t kDate = 1'700'000'000;

// The kernel does not clear what follows a path's NUL.
std::string path_field(const std::string& path) { return (path + '\0' + "xxx").substr(0, path.size() / 4 * 4 + 4); }

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Producer& producer) {
  return stream << "v" << producer.version << "_" << 8 * producer.word_size
                << (producer.order == std::endian::big ? "_big" : "_little");
}

std::string field(std::string text, size_t size) {
  text.resize(size);
  return text;
}

Log::Log(Producer producer, const std::string& cpu_id) : producer_(producer) {
  std::string body = u32(producer.version << 24) + u32(0x92);
  if (!is_old()) {
    const bool is_i386 = producer.word_size == 4 && producer.order == std::endian::little;
    body += wide(2'000'000'000) + number(kDate, is_i386 ? 4 : 8, producer.order);
    body += number(5, producer.word_size, producer.order) + (producer.word_size == 4 && !is_i386 ? "junk" : "");
    body += field(cpu_id, 64);
  }
  record(is_old() ? 2 : 3, body);
}

Log& Log::record(uint32_t type, const std::string& body) {
  bytes += u32(0xee000000 | type << 16 | static_cast<uint32_t>(body.size() + (is_old() ? 12 : 16)));
  bytes += is_old() ? u32(kDate) + u32(clock & UINT32_MAX) : "junk" + number(clock, 8, producer_.order);
  bytes += body;
  ++clock;
  return *this;
}

Log& Log::allocate(uint32_t event, uint32_t flags, uint32_t counter) {
  return record(5, u32(counter) + u32(event) + u32(flags) + padding() + (is_old() ? "" : wide(20000)));
}

Log& Log::allocate_named(const std::string& name, bool with_rate, uint32_t counter) {
  const std::string rest = field((with_rate ? wide(20000) : "") + name, 64);
  return record(17, u32(counter) + u32(0x20000) + u32(0) + padding() + rest);
}

Log& Log::map_in(int32_t pid, uint64_t start, const std::string& path) {
  return record(14, u32(pid) + padding() + address(start) + path_field(path));
}

Log& Log::map_out(int32_t pid, uint64_t start, uint64_t end) {
  return record(15, u32(pid) + padding() + address(start) + address(end));
}

Log& Log::exec(int32_t pid, const std::string& path, uint64_t loader, uint64_t program_base) {
  const std::string middle = is_old() ? address(loader) + u32(UINT32_MAX) : u32(UINT32_MAX) + address(loader);
  return record(9, u32(pid) + middle + (producer_.version >= 10 ? address(program_base) : "") + path_field(path));
}

Log& Log::count(uint32_t type, int32_t pid, uint64_t value) {
  if (is_old()) return record(type, u32(kCounter) + wide(value) + u32(pid));
  const std::string ids = u32(kCounter) + u32(pid);
  return record(type, type == 8 ? wide(value) + ids + u32(pid + 1000) + padding() : ids + wide(value));
}

Log& Log::sample(int32_t pid, const std::vector<uint64_t>& chain, uint32_t flags, uint32_t counter) {
  std::string body = u32(pid) + (is_old() ? "" : u32(pid + 1000)) + u32(counter) + u32(3 << 16 | flags);
  for (const uint64_t pc : chain) body += address(pc);
  return record(16, body);
}

LoadedProfile Log::read(const ReadOptions& options) const {
  const Sandbox sandbox;
  return LoadedProfile::read(sandbox.write("log", bytes), options);
}

}  // namespace stipple::test
