// The samples that are accesses to memory, for the viewer's memory tables.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "analysis/data_access.h"
#include "base/bytes.h"
#include "formats/numbering.h"

namespace stipple::html {

class AccessColumns {
 public:
  // `row` is the sample's place among those of its event.
  void add(const Sample& sample, uint64_t row, const Thread& thread);
  void write(EventId event, ByteWriter& out) const;
  // The texts that the columns of all events give by number.
  void write_labels(ByteWriter& out) const;

 private:
  struct EventColumns {
    uint64_t size = 0;
    uint64_t last_row = 0;
    // Row, latency, page, access, level, TLB, snoop, region and symbol.
    std::array<ByteWriter, 9> columns;
  };

  std::vector<EventColumns> events_;
  Details details_;
  Names names_;
  Numbering<std::string_view> labels_;
};

}  // namespace stipple::html
