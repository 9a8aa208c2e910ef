// Prints how many samples of each kind are decoded in a second of CPU time.
#include <fmt/core.h>

#include <random>

#include "base/clock.h"
#include "pmu/decode/cpumf.h"
#include "pmu/decode/ibs.h"
#include "pmu/decode/pebs.h"
#include "program.h"

namespace stipple {
namespace {

// Distinct records, too many for a branch predictor to learn.
constexpr size_t kRecords = 1 << 14;
constexpr int kRounds = 50;

// `fixed` gives the bits that each record's first word must have, and only the bits of `varying` are random there.
ByteWriter random_records(Bytes head, size_t words, uint64_t fixed, uint64_t varying) {
  std::mt19937_64 random(words);
  ByteWriter bytes;
  for (size_t i = 0; i < kRecords; ++i) {
    bytes.bytes(head);
    bytes.u64(fixed | (random() & varying));
    for (size_t word = 1; word < words; ++word) bytes.u64(random());
  }
  return bytes;
}

// `decode` reads on, and returns how many samples that was.
template <class Decode>
void measure(std::string_view name, Bytes bytes, Decode decode) {
  uint64_t samples = 0;
  const uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);
  for (int round = 0; round < kRounds; ++round) {
    for (ByteReader reader(bytes); !reader.empty();) samples += decode(reader);
  }
  fmt::print("{}\t{}\n", name, static_cast<double>(samples) / to_seconds(now(CLOCK_THREAD_CPUTIME_ID) - start));
}

// `decode` reads one sample into `details`. A recorder goes on to store those in a payload, so that is timed too.
template <class Decode>
void measure_details(std::string_view name, Bytes bytes, const Details& details, Decode decode) {
  measure(name, bytes, [&](ByteReader& reader) {
    decode(reader);
    return 1;
  });
  ByteWriter payload;
  measure(fmt::format("{}, and stored", name), bytes, [&](ByteReader& reader) {
    decode(reader);
    payload.clear();
    details.encode(payload);
    return 1;
  });
}

void measure_ibs(std::string_view name, IbsRegisters::Kind kind, uint64_t valid) {
  constexpr uint32_t kZen4 = 0xBFF;
  const size_t size = ibs_payload_size(kind, kZen4);
  ByteWriter head;
  head.u32(kZen4);
  Details details;
  const ByteWriter records = random_records(head.view(), size / 8, valid, UINT64_MAX);
  measure_details(name, records.view(), details, [&](ByteReader& reader) {
    details.clear();
    add_ibs_details(read_ibs_payload(reader.bytes(size), {0x19, 0x11}).value(), details);
  });
}

void measure_pebs(std::string_view name, const PebsSetup& setup, const ByteWriter& records) {
  PebsRecord record;
  measure_details(name, records.view(), record.details, [&](ByteReader& reader) { record.read(reader, setup); });
}

void measure_cpumf() {
  // These words are written little-endian, so their bytes are the hardware's in reverse.
  constexpr uint64_t kBasicFormat = 0x0100;
  constexpr uint64_t kFullAndBasicOnly = 0x0000200000000080;
  const ByteWriter entries = random_records({}, 4, kBasicFormat, 0xFFFF00003F000000);
  ByteWriter blocks;
  for (ByteReader reader(entries.view()); reader.remaining() >= kCpumfBlockSize;) {
    blocks.bytes(reader.bytes(kCpumfBlockSize - 64));
    blocks.u64(kFullAndBasicOnly);
    blocks.zeros(56);
  }
  CpumfBlock block;
  measure("s390 basic entries", blocks.view(), [&](ByteReader& reader) {
    block.decode(reader.bytes(kCpumfBlockSize), 0);
    return block.entries.size();
  });
}

void measure_all(const Arguments& /*none*/) {
  measure_ibs("IBS op", IbsRegisters::Kind::kOp, 3 << 17);
  measure_ibs("IBS fetch", IbsRegisters::Kind::kFetch, uint64_t{3} << 48);
  measure_pebs("PEBS format 3", {3, PebsKind::kLoadLatency, PebsCore::kSkylake}, random_records({}, 25, 0, UINT64_MAX));
  measure_pebs("PEBS adaptive", {4, PebsKind::kLoadLatency, PebsCore::kGoldenCove},
               random_records({}, 26, uint64_t{208} << 48 | 3, 0));
  measure_cpumf();
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) { return stipple::run_program(count, words, {}, stipple::measure_all); }
