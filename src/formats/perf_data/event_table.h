#pragma once

#include <string>
#include <vector>

#include "capture/record_layout.h"
#include "formats/perf_data/attribute.h"
#include "formats/perf_data/description.h"
#include "model/profile.h"

namespace stipple::perf_data {

// A file's attributes, and the profile's events that stand for them.
class EventTable {
 public:
  explicit EventTable(std::endian order) : layouts_(order) {}

  // `ids` holds one word for each of the event's descriptors.
  void add(const Attribute& attribute, ByteReader ids);
  void add_id(uint64_t id, uint64_t attribute);

  // Makes events of the attributes that have none yet. In a pipe their names come later than they do, so this waits
  // until a sample needs them.
  void settle(const Description& description, Profile& profile);
  bool is_settled() const { return settled_ == attributes_.size(); }

  const std::vector<Attribute>& attributes() const { return attributes_; }
  const RecordLayouts& layouts() const { return layouts_; }
  EventId event_of(size_t attribute) { return layouts_[attribute].event; }

 private:
  std::vector<std::string> names(const Description& description) const;

  std::vector<Attribute> attributes_;
  RecordLayouts layouts_;
  size_t settled_ = 0;
  size_t batches_ = 0;
};

}  // namespace stipple::perf_data
