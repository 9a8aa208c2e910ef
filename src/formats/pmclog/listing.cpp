#include "formats/pmclog/listing.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/pmclog/counters.h"
#include "formats/pmclog/survey.h"

namespace stipple::pmclog {
namespace {

std::string cpu_name(uint32_t type) {
  constexpr uint32_t kFirstIntel = 0x80;
  static const std::vector<std::string_view> intel = split(
      "P5 P6 CL PII PIII PM PIV CORE CORE2 CORE2EXTREME ATOM COREI7 WESTMERE SANDYBRIDGE IVYBRIDGE SANDYBRIDGE_XEON "
      "IVYBRIDGE_XEON HASWELL ATOM_SILVERMONT NEHALEM_EX WESTMERE_EX HASWELL_XEON BROADWELL BROADWELL_XEON SKYLAKE "
      "SKYLAKE_XEON ATOM_GOLDMONT ICELAKE ICELAKE_XEON ALDERLAKE ATOM_GOLDMONT_P ATOM_TREMONT",
      ' ');
  if (type <= 1) return type == 0 ? "AMD_K7" : "AMD_K8";
  if (type - kFirstIntel < intel.size()) return fmt::format("INTEL_{}", intel[type - kFirstIntel]);
  return type == 0x400 ? "GENERIC" : fmt::format("{:#x}", type);
}

class Lister {
 public:
  Lister(const Layout& layout, Counters& counters, Output& output)
      : layout_(layout), counters_(counters), output_(output) {}

  void list(const Record& record) {
    const std::string text = record.text.empty() ? "" : printable(record.text);
    const uint32_t counter = record.counter;
    const int32_t pid = record.pid;
    // clang-format off
    switch (record.type) {
      case Type::kInitialize: return line("initlog", R"({:#x} "{}")", layout_.version, cpu_name(record.event));
      case Type::kAllocate: case Type::kAllocateNamed: return allocation(record);
      case Type::kAttach: return line("attach", R"({:#x} {} "{}")", counter, pid, text);
      case Type::kDetach: return line("detach", "{:#x} {}", counter, pid);
      case Type::kCallChain: case Type::kPcSample: return chain(record);
      case Type::kMapIn: return line("map-in", R"({} {:#x} "{}")", pid, record.start, text);
      case Type::kMapOut: return line("map-out", "{} {:#x} {:#x}", pid, record.start, record.end);
      case Type::kExec: return line("exec", R"({:#x} {} {} "{}")", counter, pid, exec_addresses(record), text);
      case Type::kSwitchCount: return line("cswval", "{:#x} {} {}", counter, pid, record.value);
      case Type::kExitCount: return line("exitval", "{:#x} {} {}", counter, pid, record.value);
      case Type::kFork: return line("fork", "{} {}", pid, record.child_pid);
      case Type::kExit: return line("exit", "{}", pid);
      case Type::kThreadExit: return line("thr-exit", "{}", record.tid);
      case Type::kProcessCreate: return line("create", R"({} {:x} "{}")", pid, record.flags, text);
      case Type::kThreadCreate: return line("thr-create", R"({} {} {:x} "{}")", record.tid, pid, record.flags, text);
      case Type::kUserData: return line("userdata", "{:#x}", record.value);
      case Type::kDrop: return line("drop", "");
      case Type::kUnknown: return line("unknown", "");
      case Type::kClose: return;
    }
    // clang-format on
  }

 private:
  template <class... Args>
  void line(std::string_view tag, fmt::format_string<Args...> format, Args&&... args) {
    output_.print("{:9} ", tag);
    output_.print(format, std::forward<Args>(args)...);
    output_.write("\n");
  }

  void allocation(const Record& record) {
    counters_.allocate(record);
    line(record.type == Type::kAllocate ? "allocate" : "allocatedyn", R"({:#x} "{}" {:#x})", record.counter,
         printable(counters_.name_of(record.counter)), record.flags);
  }

  std::string exec_addresses(const Record& record) const {
    if (layout_.major() < kLatestVersion) return fmt::format("{:#x}", record.entry);
    return fmt::format("{:#x} {:#x}", record.loader_base, record.program_base);
  }

  void chain(const Record& record) {
    ByteReader addresses = record.addresses;
    line("callchain", "{} {:#x} {} {} {}", record.pid, record.counter, record.cpu.value_or(0),
         addresses.remaining() / layout_.word_size, (record.flags & kUserMode) != 0 ? 'u' : 's');
    while (!addresses.empty()) line("...", "{:#x}", read_address(addresses, layout_.word_size));
  }

  const Layout& layout_;
  Counters& counters_;
  Output& output_;
};

}  // namespace

void list_records(Input& input, const ReadOptions& options, Profile& profile, Output& output) {
  Layout layout = *layout_of(input.peek(kHeaderSize + 4));
  check_version(layout, profile.quality);
  // The size of an address may show only in a later record.
  survey(input, layout, [](uint64_t /*offset*/, Bytes /*record*/) {});
  std::optional<Counters> counters;
  Layout again = layout;
  const auto damage = survey(input, again, [&](uint64_t /*offset*/, Bytes bytes) {
    const Record record = decode(bytes, layout);
    if (!counters) counters.emplace(layout, record.text, options, profile);
    Lister(layout, *counters, output).list(record);
  });
  if (!damage) return;
  output.flush();
  throw Error("{} is incomplete or damaged at offset {}: {}", input.name(), damage->offset, damage->cause);
}

}  // namespace stipple::pmclog
