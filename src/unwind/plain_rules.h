#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "binary/elf_file.h"
#include "unwind/architecture.h"
#include "unwind/function_index.h"
#include "unwind/rule.h"

namespace stipple {

// Reads the plain rules that compilers write straight from .eh_frame. It follows only the three values that a Rule
// holds, which takes a fifth of libdw's time, and leaves whatever else it meets to libdw.
class PlainRules {
 public:
  // The state of the table's program, as far as a Rule needs it.
  struct Row {
    uint64_t cfa_register = UINT64_MAX;
    int64_t cfa_offset = 0;
    int64_t return_offset = 0;
    int64_t frame_pointer_offset = 0;
  };

  // What functions share through their CIE.
  struct Common {
    LinkAddress address;
    bool plain = false;
    uint64_t code_factor = 0;
    int64_t data_factor = 0;
    Row initial;
  };

  PlainRules(const ElfFile& file, const Architecture& architecture) : file_(file), architecture_(architecture) {}

  // Nothing unless `address` is in `function` and its rule is plain.
  std::optional<Rule> rule_at(const FunctionIndex::Entry& function, LinkAddress address);

 private:
  std::optional<Rule> read_rule(const FunctionIndex::Entry& function, LinkAddress address);
  const Common& common_at(LinkAddress address);
  ByteReader entry_at(LinkAddress address) const;

  const ElfFile& file_;
  const Architecture& architecture_;
  std::vector<Common> commons_;  // Linkers merge equal ones, which leaves a handful.
};

}  // namespace stipple
