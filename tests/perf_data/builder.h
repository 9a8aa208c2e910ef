// Writes small perf.data files field by field, in either byte order, and shares no code with the reader.
#pragma once

#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/profiles.h"

namespace stipple::test {

using Words = std::vector<uint64_t>;

constexpr uint64_t kBasicFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
constexpr uint16_t kUser = PERF_RECORD_MISC_USER;
constexpr uint16_t kKernel = PERF_RECORD_MISC_KERNEL;
constexpr uint32_t kPid = 100;

struct EventSpec {
  uint32_t type = PERF_TYPE_SOFTWARE;
  uint64_t config = PERF_COUNT_SW_CPU_CLOCK;
  uint64_t fields = 0;  // Beyond kBasicFields.
  uint64_t read_format = 0;
  uint64_t branch_type = 0;
  uint64_t user_registers = 0;
  std::vector<unsigned> flags;  // The numbers of one-bit flags, beyond sample_id_all.
};

// Events have the ids 1, 2 and so on, and a period of 1000. All happens in the thread kPid.
class PerfFile {
 public:
  explicit PerfFile(std::endian order = std::endian::little) : order_(order) {}

  std::string number(uint64_t value, size_t size = 8) const;
  std::string words(const Words& values) const;
  std::string text(const std::string& value) const;  // As features hold it.

  void record(uint32_t type, uint16_t misc, const std::string& body);
  // The same with the time and the id that end the kernel's records.
  void kernel_record(uint32_t type, uint16_t misc, const std::string& body, uint64_t time);
  void map(const std::string& path, uint64_t start, uint64_t length, uint64_t time = 0, uint16_t mode = kUser,
           uint64_t offset = 0);
  void sample(uint64_t ip, uint64_t time, const std::string& rest = "", uint16_t misc = kUser, uint64_t id = 1);
  void round() { record(68, 0, ""); }
  void build_id(const std::string& path, const std::string& hex, uint16_t mode = kUser);
  // Replaces the records with compressed ones of `type`, each of which holds `piece` bytes of them.
  void compress(uint32_t type, size_t piece);

  std::string file() const;
  std::string pipe() const;
  size_t data_offset() const { return 104 + events.size() * (8 + attribute_size + 16); }

  std::vector<EventSpec> events{EventSpec{}};
  std::map<unsigned, std::string> features;
  std::string records;
  size_t attribute_size = 128;
  size_t long_size = 8;

 private:
  std::string attribute(const EventSpec& event) const;

  std::endian order_;
};

// A library replaces another at time 20. The CPU that saw this is read a round later than the one that sampled.
PerfFile two_libraries(std::endian order = std::endian::little);

LoadedProfile read_bytes(const std::string& contents, const ReadOptions& options = {});

}  // namespace stipple::test
