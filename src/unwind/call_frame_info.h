#pragma once

#include <memory>
#include <optional>

#include "binary/binary.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"

struct Dwarf;
struct Dwarf_CFI_s;
struct Dwarf_Frame_s;

namespace stipple {

// A binary's unwind tables, .eh_frame and then .debug_frame, as libdw reads them one address at a time.
class CallFrameInfo {
 public:
  CallFrameInfo(Binary& binary, const Architecture& architecture);

  // Each yields nothing if no table covers the address. On arm64, whose tables are known to have gaps, a Rule may come
  // from the instructions instead.
  std::optional<Rule> rule_at(LinkAddress address);
  std::optional<FrameRules> frame_rules_at(LinkAddress address);
  bool in_eh_frame(LinkAddress address);

 private:
  struct Closer {
    void operator()(Dwarf* dwarf) const;
    void operator()(Dwarf_CFI_s* table) const;
    void operator()(Dwarf_Frame_s* row) const;
  };
  using Row = std::unique_ptr<Dwarf_Frame_s, Closer>;

  std::optional<Rule> stated_rule_at(LinkAddress address);
  Row row_at(LinkAddress address);
  Dwarf_CFI_s* debug_frame();

  Binary& binary_;
  const Architecture& architecture_;
  std::unique_ptr<Dwarf_CFI_s, Closer> eh_frame_;
  std::optional<std::unique_ptr<Dwarf, Closer>> dwarf_;
  // A function's start is asked for right after its rule, which need not be worked out twice.
  std::optional<LinkAddress> last_in_eh_frame_;
};

}  // namespace stipple
