// Which fields a perf record holds depends on the event that wrote it. The live rings and perf.data share this.
#pragma once

#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "model/profile.h"

namespace stipple {

constexpr size_t kRecordHeaderSize = 8;

struct RecordHeader {
  uint32_t type = 0;
  uint16_t misc = 0;
  uint16_t size = 0;

  static RecordHeader read(ByteReader& reader) { return {reader.u32(), reader.u16(), reader.u16()}; }
};

struct RecordLayout {
  EventId event{};
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t branch_sample_type = 0;
  uint64_t user_registers = 0;
  uint64_t interrupt_registers = 0;
  uint64_t period = 1;             // For samples that do not carry their own.
  uint64_t longest_callchain = 0;  // 0 if unknown.
  bool sample_id_all = false;

  static RecordLayout of(const perf_event_attr& attribute, EventId event);
  bool has(uint64_t field) const { return (sample_type & field) != 0; }
  // How many of these one-word fields it has.
  size_t words(uint64_t fields) const { return std::popcount(sample_type & fields); }
};

// Finds the layout of each record among those of several events.
class RecordLayouts {
 public:
  explicit RecordLayouts(std::endian order = std::endian::native) : order_(order) {}

  // Returns the layout's number.
  size_t add(const RecordLayout& layout);
  // The kernel gives an id to each descriptor of an event.
  void add_id(uint64_t id, size_t layout) { numbers_[id] = layout; }

  std::endian order() const { return order_; }
  // The first layout stands in for an unknown id, as it does in perf.
  const RecordLayout& by_id(uint64_t id) const;
  const RecordLayout& of_record(Bytes record) const;

 private:
  std::endian order_;
  std::vector<RecordLayout> layouts_;
  std::unordered_map<uint64_t, size_t> numbers_;
};

}  // namespace stipple
