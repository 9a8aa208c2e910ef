#include "formats/perf_data/description.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "capture/record_layout.h"
#include "formats/table_limit.h"

namespace stipple::perf_data {
namespace {

std::string_view read_string(ByteReader& reader) { return reader.padded_string(reader.u32()); }

void set_fact(Description& description, const char* key, std::string_view value) {
  if (!value.empty()) description.facts[key] = value;
}

void read_command_line(Description& description, ByteReader body) {
  ByteReader whole = body;
  std::string words;
  // hiperf writes one string where perf writes a list.
  if (whole.u32() == body.remaining() - 4 && body.at(body.position() + 4).u32() > body.remaining()) {
    words = read_string(body);
  } else {
    for (uint32_t left = body.u32(); left > 0; --left) words += fmt::format("{} ", read_string(body));
  }
  set_fact(description, "target", trim(words));
}

void read_event_names(Description& description, ByteReader body) {
  const uint32_t count = body.u32();
  const uint32_t attribute_size = body.u32();
  description.names_in_order.clear();
  for (uint32_t i = 0; i < count; ++i) {
    body.skip(attribute_size);
    const uint32_t ids = body.u32();
    const std::string& name = description.names_in_order.emplace_back(read_string(body));
    check_count(name.size(), kLongestEventName, "bytes in an event's name");
    for (ByteReader list(body.array(ids, 8), body.order()); !list.empty();) description.names_by_id[list.u64()] = name;
  }
}

void read_pmu_names(Description& description, ByteReader body) {
  for (uint32_t left = body.u32(); left > 0; --left) {
    const uint32_t type = body.u32();
    description.pmu_names[type] = read_string(body);
  }
}

void read_capabilities(Description& description, ByteReader body) {
  for (uint32_t left = body.u32(); left > 0; --left) {
    const std::string_view name = read_string(body);
    const auto value = parse_number<uint64_t>(read_string(body));
    if (name == "branches") description.longest_branch_stack = value.value_or(0);
  }
}

void read_simpleperf_facts(Description& description, ByteReader body) {
  while (!body.empty()) {
    const std::string_view key = body.c_string();
    const std::string_view value = body.c_string();
    if (key == "simpleperf_version") set_fact(description, "producer", fmt::format("simpleperf {}", value));
    if (key != "event_type_info") continue;
    for (const std::string_view line : split(value, '\n')) {
      const auto parts = split(line, ',');
      const auto config = parts.size() == 3 && parts[1] == "2" ? parse_number<uint64_t>(parts[2]) : std::nullopt;
      if (config) description.tracepoint_names[*config] = parts[0];
      if (!parts.empty()) description.names_in_order.emplace_back(parts[0]);
    }
  }
}

using ReadFeature = void (*)(Description&, ByteReader);

ReadFeature reader_of(uint64_t feature) {
  // clang-format off
  switch (feature) {
    case 1: return [](Description& to, ByteReader body) { to.read_tracing_data(body.rest()); };
    case 2: return [](Description& to, ByteReader body) { while (!body.empty()) to.read_build_id(body); };
    case 3: return [](Description& to, ByteReader body) { set_fact(to, "host", read_string(body)); };
    case 4: return [](Description& to, ByteReader body) { set_fact(to, "kernel", read_string(body)); };
    case 5: return [](Description& to, ByteReader body) {
      set_fact(to, "producer", trim(fmt::format("perf {}", read_string(body))));
    };
    case 6: return [](Description& to, ByteReader body) { set_fact(to, "architecture", read_string(body)); };
    case 8: return [](Description& to, ByteReader body) { set_fact(to, "processor", read_string(body)); };
    case 9: return [](Description& to, ByteReader body) { to.cpuid = read_string(body); };
    case 11: return read_command_line;
    case 12: return read_event_names;
    case 16: return read_pmu_names;
    case 24: return [](Description& to, ByteReader body) { to.is_directory = body.u64() != 0; };
    case 28: return read_capabilities;
    case 29: return [](Description& to, ByteReader body) { body.skip(8); to.clock = std::pair{body.u64(), body.u64()}; };
    case 128: return [](Description& to, ByteReader body) { to.symbols.read_simpleperf_files(body, false); };
    case 129: return read_simpleperf_facts;
    case 132: return [](Description& to, ByteReader body) { to.symbols.read_simpleperf_files(body, true); };
    case 192: return [](Description& to, ByteReader body) { to.symbols.read_hiperf_files(body); };
    default: return nullptr;
  }
  // clang-format on
}

// The rest of the line of a tracepoint's format that starts with `key`.
std::string_view format_field(std::string_view format, std::string_view key) {
  for (const std::string_view line : split(format, '\n')) {
    if (line.starts_with(key)) return trim(line.substr(key.size()));
  }
  return "";
}

}  // namespace

bool Description::is_of_use(uint64_t feature) { return reader_of(feature) != nullptr; }

void Description::read_feature(uint64_t number, ByteReader body) {
  if (const ReadFeature read = reader_of(number); read != nullptr && !body.empty()) read(*this, body);
}

std::string_view Description::fact(const std::string& key) const {
  const auto found = facts.find(key);
  return found == facts.end() ? std::string_view() : found->second;
}

void Description::read_build_id(ByteReader& records) {
  constexpr size_t kRoom = 20;
  constexpr uint16_t kHasSize = 1 << 15;
  const RecordHeader header = RecordHeader::read(records);
  ByteReader body = records.part(header.size - kRecordHeaderSize);
  const int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (mode >= PERF_RECORD_MISC_HYPERVISOR) return;
  // The first versions wrote no pid, and so the path starts in what is now padding.
  const uint8_t first = body.at(kRoom + 4).u8();
  if (first != '/' && first != '[') body.skip(4);
  Bytes id = body.bytes(kRoom);
  const size_t size = body.part(4).u8();
  if ((header.misc & kHasSize) != 0) id = id.first(std::min(size, kRoom));
  if (std::ranges::all_of(id, [](uint8_t byte) { return byte == 0; })) return;

  std::string path(body.padded_string(body.remaining()));
  if (mode == PERF_RECORD_MISC_KERNEL && file_name(path).starts_with("vmlinu")) path = "[kernel.kallsyms]";
  const auto [entry, is_new] = build_ids.try_emplace(std::move(path), id.begin(), id.end());
  if (!is_new && !std::ranges::equal(entry->second, id)) entry->second.clear();
}

void Description::read_event_type(ByteReader entry) {
  const uint64_t config = entry.u64();
  // Counters are listed too, and their numbers may be those of tracepoints.
  const std::string_view name = entry.padded_string(entry.remaining());
  if (name.find(':') != std::string_view::npos) tracepoint_names.try_emplace(config, name);
}

void Description::read_event_update(ByteReader body) {
  constexpr uint64_t kName = 2;
  if (body.u64() != kName) return;
  const uint64_t id = body.u64();
  names_by_id[id] = body.padded_string(body.remaining());
}

void Description::read_tracing_data(Bytes data) {
  ByteReader head(data);
  if (as_text(head.bytes(10)) != "\x17\x08\x44tracing") throw FormatError("the tracepoints' formats have no signature");
  head.c_string();  // The version.
  const std::endian order = head.u8() != 0 ? std::endian::big : std::endian::little;
  head.skip(5);  // The sizes of a word and of a page.
  ByteReader body(head.rest(), order);
  for (int header = 0; header < 2; ++header) {
    body.c_string();
    body.skip(body.u64());
  }
  const auto read_formats = [&](std::string_view system) {
    for (uint32_t left = body.u32(); left > 0; --left) {
      const std::string_view format = as_text(body.bytes(body.u64()));
      const auto id = parse_number<uint64_t>(format_field(format, "ID:"));
      if (id) tracepoint_names[*id] = fmt::format("{}:{}", system, format_field(format, "name:"));
    }
  };
  read_formats("ftrace");
  for (uint32_t left = body.u32(); left > 0; --left) read_formats(body.c_string());
}

}  // namespace stipple::perf_data
