// Writes hwpmc logs as the kernel of each generation does, independently of the product's writer.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "legacy/inputs.h"

namespace stipple::test {

struct Producer {
  uint32_t version = 10;
  size_t word_size = 8;
  std::endian order = std::endian::little;
};
std::ostream& operator<<(std::ostream& stream, const Producer& producer);

// Unless set, `clock` goes on by one with each record. It runs at 2 GHz.
class Log {
 public:
  static constexpr uint32_t kCounter = 0x711;

  explicit Log(Producer producer = {}, const std::string& cpu_id = "GenuineIntel-6-4D-8");

  Log& record(uint32_t type, const std::string& body);
  Log& allocate(uint32_t event, uint32_t flags = 0, uint32_t counter = kCounter);
  Log& allocate_named(const std::string& name, bool with_rate = false, uint32_t counter = kCounter);
  Log& map_in(int32_t pid, uint64_t start, const std::string& path);
  Log& map_out(int32_t pid, uint64_t start, uint64_t end);
  // `loader` is the loader's base or, before version 10, the entry address.
  Log& exec(int32_t pid, const std::string& path, uint64_t loader = 0, uint64_t program_base = 0);
  Log& fork(int32_t parent, int32_t child) { return record(11, u32(parent) + u32(child)); }
  Log& exit(int32_t pid) { return record(12, u32(pid) + padding()); }
  Log& count(uint32_t type, int32_t pid, uint64_t value);
  // On CPU 3, in the thread `pid` + 1000.
  Log& sample(int32_t pid, const std::vector<uint64_t>& chain, uint32_t flags = 1, uint32_t counter = kCounter);

  LoadedProfile read(const ReadOptions& options = {}) const;

  std::string u32(uint32_t value) const { return number(value, 4, producer_.order); }
  std::string wide(uint64_t value) const { return u32(value & UINT32_MAX) + u32(static_cast<uint32_t>(value >> 32)); }
  std::string address(uint64_t value) const { return wide(value).substr(0, producer_.word_size); }
  std::string padding() const { return is_old() ? "" : "junk"; }
  bool is_old() const { return producer_.version < 4; }

  std::string bytes;
  uint64_t clock = 2000;

 private:
  Producer producer_;
};

// `text` in a field of `size` bytes.
std::string field(std::string text, size_t size);

}  // namespace stipple::test
