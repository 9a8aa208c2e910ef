#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/dump_input.h"
#include "pmu/decode/ibs_events.h"
#include "pmu/decode/ibs_listing.h"
#include "ui/record_printer.h"

namespace stipple {
namespace {

template <class Value>
using Choices = std::vector<std::pair<std::string_view, Value>>;

template <class Value>
void declare_choice(Flags& flags, const std::string& name, std::optional<Value>& variable, Choices<Value> choices) {
  std::string names;
  for (const auto& choice : choices) names += fmt::format("{}{}", names.empty() ? "" : ", ", choice.first);
  const auto parse = [name, names, &variable, choices = std::move(choices)](const std::string& text) {
    const auto found = std::ranges::find(choices, text, &Choices<Value>::value_type::first);
    if (found == choices.end()) throw UsageError("{} takes one of {}; not '{}'", name, names, text);
    variable = found->second;
  };
  flags.option(name, "NAME", parse, "One of " + names);
}

void declare_number(Flags& flags, const std::string& name, std::optional<uint32_t>& variable, const std::string& help) {
  const auto parse = [name, &variable](std::string_view text) {
    variable = text.starts_with("0x") ? parse_number<uint32_t>(text.substr(2), 16) : parse_number<uint32_t>(text);
    if (!variable) throw UsageError("{} takes a number, as in 25 or 0x19, not '{}'", name, text);
  };
  flags.option(name, "N", parse, help);
}

void decode_pebs(Arguments arguments, Output& output) {
  using enum PebsKind;
  using enum PebsCore;
  DumpInput input;
  std::optional<uint32_t> format;
  std::optional<PebsKind> kind;
  std::optional<PebsCore> core;
  bool server = false;
  Flags flags("decode pebs", "Decodes Intel's PEBS records as Linux would.",
              "  stipple decode pebs --format 2 --kind load-latency buffer.bin");
  declare_number(flags, "--format", format, "The record format, 0 to 6: bits 8 to 11 of IA32_PERF_CAPABILITIES");
  declare_choice(flags, "--kind", kind,
                 {{"plain", kPlain},
                  {"load-latency", kLoadLatency},
                  {"store-latency", kStoreLatency},
                  {"precise-store", kPreciseStore},
                  {"data-load", kDataLoad},
                  {"data-store", kDataStore}});
  declare_choice(flags, "--core", core,
                 {{"nehalem", kNehalem},
                  {"westmere", kWestmere},
                  {"sandy-bridge", kSandyBridge},
                  {"skylake", kSkylake},
                  {"golden-cove", kGoldenCove},
                  {"lion-cove", kLionCove},
                  {"gracemont", kGracemont},
                  {"crestmont", kCrestmont}});
  flags.flag("--server", server, "The processor has persistent memory where a client has L4");
  input.declare(flags);
  flags.parse(arguments);
  if (!format || !kind) throw UsageError("the records do not say what they are, so give --format and --kind");
  if (*format > PebsSetup::kLastFormat) throw UsageError("--format takes 0 to 6, not {}", *format);
  if (!core) {
    core = *format <= 2 ? kSandyBridge : *format <= 4 && kind != kStoreLatency ? kSkylake : kGoldenCove;
    if (*format >= PebsSetup::kFirstAdaptiveFormat || (*format == 1 && kind == kLoadLatency)) {
      constexpr std::array kNames{"", "", "sandy-bridge", "skylake", "golden-cove"};
      tell_user(
          fmt::format("several cores write this format; decoding as --core {}", kNames[static_cast<size_t>(*core)]));
    }
  }

  RecordPrinter printer(input.json(), output);
  PebsRecord record;
  input.for_each_record([&](uint64_t offset, ByteReader& reader) {
    record.read(reader, {*format, *kind, *core, server});
    printer.print(offset, record);
  });
}

// A sample does not say its kind, but only at the right length does the next one's capability word follow.
IbsRegisters read_ibs(ByteReader& reader, std::optional<IbsRegisters::Kind> wanted, AmdProcessor processor) {
  const uint32_t capabilities = ByteReader(reader).u32();
  for (const auto kind : {IbsRegisters::Kind::kFetch, IbsRegisters::Kind::kOp}) {
    if (wanted.value_or(kind) != kind) continue;
    ByteReader rest = reader;
    const auto registers = read_ibs_payload(rest.bytes(ibs_payload_size(kind, capabilities)), processor);
    const bool may_be_op = !wanted && kind == IbsRegisters::Kind::kFetch && rest.remaining() >= sizeof capabilities;
    if (!registers || (may_be_op && ByteReader(rest).u32() != capabilities)) continue;
    reader = rest;
    return *registers;
  }
  throw FormatError("there is no capability word followed by the registers of a valid sample");
}

void decode_ibs(Arguments arguments, Output& output) {
  DumpInput input;
  std::optional<IbsRegisters::Kind> kind;
  std::optional<uint32_t> family;
  std::optional<uint32_t> model;
  std::optional<uint32_t> capabilities;
  bool listing = false;
  bool events = false;
  Flags flags("decode ibs", "Decodes AMD's IBS samples: each a capability word and registers, as in PERF_SAMPLE_RAW.",
              "  stipple decode ibs --family 0x19 --model 1 samples.bin\n"
              "  stipple decode ibs --registers --capabilities 0xbff registers.txt");
  declare_choice(flags, "--kind", kind, {{"fetch", IbsRegisters::Kind::kFetch}, {"op", IbsRegisters::Kind::kOp}});
  declare_number(flags, "--family", family, "The processor's family, for its errata");
  declare_number(flags, "--model", model, "The processor's model");
  flags.flag("--registers", listing, "The file is text with lines such as 'IbsOpData3: 31960092'");
  declare_number(flags, "--capabilities", capabilities, "CPUID 0x8000001B, for --registers (default: 0x3ff)");
  flags.flag("--events", events, "List the derived events that a report's --event takes");
  input.declare(flags);
  flags.exclude("--registers", "--hex");
  flags.parse(arguments);
  if (family.has_value() != model.has_value()) throw UsageError("--family and --model go together");
  if (capabilities && !listing) throw UsageError("--capabilities is for --registers; other samples hold their own");
  if (events) {
    for (const IbsEvent& event : all_ibs_events()) output.print("{:#x}  {}\n", event.code, event.name);
    return;
  }

  const AmdProcessor processor{family.value_or(0), model.value_or(0)};
  RecordPrinter printer(input.json(), output);
  if (!listing) {
    return input.for_each_record(
        [&](uint64_t offset, ByteReader& reader) { printer.print(offset, read_ibs(reader, kind, processor)); });
  }
  const auto samples = parse_ibs_listing(input.text(), capabilities.value_or(0x3FF), processor);
  // Zen 4 gave the data sources new meanings.
  if (!capabilities) tell_user("decoding as for Zen 1 to 3; give --capabilities 0xbff for Zen 4, or 0x81bff for Zen 5");
  for (const auto& [offset, registers, gaps] : samples) {
    if (kind.value_or(registers.kind) == registers.kind) printer.print(offset, registers, gaps);
  }
}

void decode_cpumf(Arguments arguments, Output& output) {
  DumpInput input;
  std::optional<uint32_t> machine;
  bool counters = false;
  Flags flags("decode cpumf", "Decodes the sample-data blocks of s390's CPU-measurement facility.",
              "  stipple decode cpumf blocks.bin");
  declare_number(flags, "--machine", machine, "The machine type, as in 2964, for blocks without entry sizes");
  flags.flag("--counters", counters, "The file is one sample of cpum_cf_diag, which holds counter sets");
  input.declare(flags);
  flags.parse(arguments);

  RecordPrinter printer(input.json(), output);
  CpumfBlock block;
  input.for_each_record([&](uint64_t offset, ByteReader& reader) {
    if (counters) {
      printer.print(offset, read_cpumf_counter_set(reader));
    } else {
      block.decode(reader.bytes(kCpumfBlockSize), machine.value_or(0));
      printer.print(offset, block);
    }
  });
}

int run_decode(Arguments arguments) {
  const std::string_view source = arguments.empty() ? "" : std::string_view(arguments.front());
  const auto decode = source == "pebs"    ? decode_pebs
                      : source == "ibs"   ? decode_ibs
                      : source == "cpumf" ? decode_cpumf
                                          : nullptr;
  if (decode == nullptr) {
    std::string ignored;
    Flags flags("decode", "Decodes the records that sampling hardware writes. Each source has its own --help.",
                "  stipple decode pebs --format 3 --kind load-latency FILE\n  stipple decode ibs FILE\n"
                "  stipple decode cpumf FILE");
    flags.positional("SOURCE", ignored, "pebs, ibs or cpumf");
    flags.parse(arguments.first(std::min<size_t>(arguments.size(), 1)));
    throw UsageError("decode takes pebs, ibs or cpumf first");
  }
  Output output = Output::standard_output();
  try {
    decode(arguments.subspan(1), output);
  } catch (const Error&) {
    output.flush();  // The records before the damage are sound.
    throw;
  }
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand decode_command{"decode", Subcommand::Group::kAnalyse, "Decode raw PEBS, IBS or CPU-MF records",
                                       run_decode};

}  // namespace stipple
