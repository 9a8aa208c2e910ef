// Which fields a perf record holds depends on the event that wrote it. The live rings and perf.data share this.
#pragma once

#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "model/profile.h"
#include "pmu/decode/ibs.h"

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
  bool inherited = false;
  // Set this for an event that AMD's IBS samples. Its raw data is then decoded, as for that processor.
  std::optional<AmdProcessor> ibs;
  uint64_t longest_branch_stack = 32;

  static RecordLayout of(const perf_event_attr& attribute, EventId event);
  bool has(uint64_t field) const { return (sample_type & field) != 0; }
  // The branch stack holds the calls that have not returned, as for `perf record --call-graph lbr`.
  bool branches_are_calls() const { return (branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0; }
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

  RecordLayout& operator[](size_t number) { return layouts_[number]; }
  size_t size() const { return layouts_.size(); }
  std::endian order() const { return order_; }
  // The number of the layout with this id, if there is one.
  std::optional<size_t> number_of(uint64_t id) const;
  // The id in a record; 0 if it has none or needs none, and in those that perf makes up.
  uint64_t id_in(Bytes record) const;
  // The first layout stands in for an unknown id, as it does in perf.
  const RecordLayout& by_id(uint64_t id) const { return layouts_[number_of(id).value_or(0)]; }
  const RecordLayout& of_record(Bytes record) const;
  // When the kernel wrote a record; 0 if it does not say.
  uint64_t time_of(Bytes record) const;

 private:
  std::endian order_;
  std::vector<RecordLayout> layouts_;
  std::unordered_map<uint64_t, size_t> numbers_;
};

}  // namespace stipple
