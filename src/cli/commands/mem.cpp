#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/hardware_flags.h"

namespace stipple {
namespace {

using enum MemoryKey;

constexpr std::string_view kKeyNames = "access, level, tlb, snoop, thread, page, region, symbol, line or function";

MemoryKey parse_key(const std::string& name) {
  for (auto number = static_cast<int>(kAccess); number <= static_cast<int>(kFunction); ++number) {
    if (name_of(static_cast<MemoryKey>(number)) == name) return static_cast<MemoryKey>(number);
  }
  throw UsageError("--by takes {}, not '{}'", kKeyNames, name);
}

std::vector<std::vector<MemoryKey>> tables_for(const std::vector<std::string>& names) {
  if (names.empty()) return {{kAccess, kLevel}, {kTlb}, {kFunction}, {kLine}, {kRegion, kSymbol}, {kPage, kRegion}};
  std::vector<MemoryKey> keys(names.size());
  std::ranges::transform(names, keys.begin(), parse_key);
  return {keys};
}

[[noreturn]] void fail_without_accesses(const ProfileInput& input) {
  fail_for_lack_of(input, "a data address or a data source",
                   "record with 'stipple record --mem' or, without hardware counters, '--mem -e page-faults'");
}

int run_mem(Arguments arguments) {
  ProfileInput input;
  RowFlags rows;
  std::vector<std::string> key_names;
  uint64_t page_size = 4096;
  bool each_sample = false;
  Flags flags("mem", "Shows where memory accesses were served, how long they took, and whose they are.",
              "  stipple record --mem -- ./app && stipple mem\n  stipple mem --by level,function\n"
              "  stipple mem --by page --page-size 2097152");
  flags.list("-s,--by,--sort", "KEY", key_names, fmt::format("One table, with a row for each {}", kKeyNames));
  declare_size(flags, "--page-size", page_size, uint64_t{1} << 40, "The size of the pages that rows stand for");
  flags.flag("--samples", each_sample, "A line for each access, and no tables");
  rows.declare(flags);
  flags.exclude("--samples", "--by");
  flags.exclude("--samples", "--limit");
  input.declare_filters(flags);
  input.declare_file(flags);
  flags.parse(arguments);

  Output output = Output::standard_output();
  if (each_sample) {
    input.read(make_access_printer(input.profile(), rows.json, output).get());
    if (output.size() == 0) fail_without_accesses(input);
  } else {
    MemoryView view(input.profile(), tables_for(key_names), page_size, input.line_finder());
    input.read(&view);
    const std::vector<MemorySection> sections = view.finish();
    if (sections.empty()) fail_without_accesses(input);
    const HardwarePage page = rows.page(input, output);
    rows.json ? print_memory_json(page, sections) : print_memory(page, sections, !key_names.empty());
  }
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand mem_command{"mem", Subcommand::Group::kAnalyse, "Show memory accesses by level, code and data",
                                    run_mem};

}  // namespace stipple
