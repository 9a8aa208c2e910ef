#include "pmu/decode/cpumf.h"

#include "base/error.h"
#include "base/text.h"
#include "pmu/decode/bits.h"

namespace stipple {
namespace {

constexpr size_t kTrailerSize = 64;
constexpr size_t kTrailerOffset = kCpumfBlockSize - kTrailerSize;
constexpr uint16_t kBasicSize = 32;
constexpr uint16_t kDiagnosticHeaderSize = 4;
constexpr uint32_t kBasicFormat = 1;
constexpr uint16_t kCounterSetFormat = 0xFEEF;

uint16_t diagnostic_size_of(uint32_t machine_type) {
  // clang-format off
  switch (machine_type) {
    case 2097: case 2098: return 64;
    case 2817: case 2818: return 74;
    case 2827: case 2828: return 85;
    case 2964: case 2965: return 112;
    case 0: throw FormatError("a sample-data block gives no entry sizes, and the machine type is not known");
    default: throw FormatError("a sample-data block gives no entry sizes, and machine type {} has no known ones", machine_type);
  }
  // clang-format on
}

void read_trailer(ByteReader trailer, uint32_t machine_type, CpumfBlock& block) {
  const uint64_t flags = trailer.u64();
  block.full = bit(flags, 63);
  block.alert = bit(flags, 62);
  block.basic_size = static_cast<uint16_t>(bits(flags, 16, 31));
  block.diagnostic_size = static_cast<uint16_t>(flags);
  block.overflow = trailer.u64();
  // An extended timestamp starts with a byte of epoch.
  block.clock = trailer.part(32).at(bit(flags, 61) ? 1 : 0).u64();
  const bool has_base = bit(trailer.u64(), 63);
  block.clock_base = only_if(has_base, trailer.u64());

  if (block.basic_size == 0 && block.diagnostic_size == 0) {
    block.basic_size = kBasicSize;
    block.diagnostic_size = diagnostic_size_of(machine_type);
  }
  if (block.basic_size < kBasicSize || size_t{block.basic_size} + block.diagnostic_size > kTrailerOffset ||
      (block.diagnostic_size != 0 && block.diagnostic_size < kDiagnosticHeaderSize)) {
    throw FormatError("a sample-data block cannot hold basic entries of {} bytes and diagnostic entries of {}",
                      block.basic_size, block.diagnostic_size);
  }
}

CpumfEntry read_basic(uint64_t word, ByteReader& basic) {
  return {.unique_instructions = static_cast<uint8_t>(bits(word, 40, 43)),
          .translation = bit(word, 37),
          .wait = bit(word, 36),
          .user = bit(word, 35),
          .invalid = bit(word, 32),
          .address_space = static_cast<uint8_t>(bits(word, 33, 34)),
          .configuration_level = static_cast<uint8_t>(bits(word, 30, 31)),
          .address_space_number = static_cast<uint16_t>(word),
          .address = basic.u64(),
          .guest_parameter = basic.u64(),
          .host_parameter = basic.u64()};
}

}  // namespace

bool CpumfEntry::in_guest() const {
  if (configuration_level == 1 || configuration_level == 2) return configuration_level == 2;
  return guest_parameter != 0 || address_space_number != 0xFFFF;
}

void CpumfBlock::decode(Bytes block, uint32_t machine_type) {
  if (block.size() != kCpumfBlockSize) {
    throw FormatError("a sample-data block has {} bytes, not {}", block.size(), kCpumfBlockSize);
  }
  ByteReader reader(block, std::endian::big);
  ByteReader body = reader.part(kTrailerOffset);
  entries.clear();
  unknown_entries = 0;
  limited = false;
  read_trailer(reader, machine_type, *this);

  while (body.remaining() >= size_t{basic_size} + diagnostic_size) {
    const auto offset = static_cast<uint16_t>(body.position());
    ByteReader basic = body.part(basic_size);
    ByteReader diagnostic = body.part(diagnostic_size);
    const uint64_t word = basic.u64();
    const uint32_t format = bits(word, 48, 63);
    limited = format != 0 && bit(word, 28);
    if (format == 0 || limited) return;
    if (format != kBasicFormat) {
      // In a block that is not full, this is where the hardware stopped writing.
      if (!full) return;
      ++unknown_entries;
      continue;
    }
    CpumfEntry& entry = entries.emplace_back(read_basic(word, basic));
    entry.offset = offset;
    if (diagnostic_size != 0) entry.diagnostic = {diagnostic.u16(), bit(diagnostic.u16(), 0), diagnostic.rest()};
  }
}

std::optional<uint64_t> CpumfBlock::time() const {
  if (!clock_base || clock < *clock_base) return std::nullopt;
  // The clock ticks 4.096 times a nanosecond; in two parts the product cannot overflow.
  const uint64_t ticks = clock - *clock_base;
  return (ticks >> 9) * 125 + (((ticks & 0x1FF) * 125) >> 9);
}

uint32_t cpumf_machine_type(std::string_view cpuid) {
  const std::vector<std::string_view> parts = split(cpuid, ',');
  return parts.size() < 2 ? 0 : parse_number<uint32_t>(parts[1]).value_or(0);
}

CpumfCounterSet read_cpumf_counter_set(ByteReader& payload) {
  ByteReader reader(ByteReader(payload).rest(), std::endian::big);
  if (reader.u16() != kCounterSetFormat) {
    throw FormatError("it is neither a counter set, which starts with the bytes fe ef, nor a trailer at the end");
  }
  CpumfCounterSet set{.number = reader.u16()};
  const uint16_t count = reader.u16();
  reader.skip(2);
  for (uint16_t i = 0; i < count; ++i) set.counters.push_back(reader.u64());
  // The trailer has no mark, so only its length tells it from damage. perf pads a payload with under 8 bytes.
  const bool fits_trailer = reader.remaining() >= kTrailerSize && reader.remaining() < kTrailerSize + 8;
  if (fits_trailer && ByteReader(reader).u16() != kCounterSetFormat) reader.skip(reader.remaining());
  payload.skip(reader.position());
  return set;
}

}  // namespace stipple
