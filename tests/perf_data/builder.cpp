#include "perf_data/builder.h"

#include <zstd.h>

#include <algorithm>

#include "support/sandbox.h"

namespace stipple::test {
namespace {

std::string padded(std::string text) { return text.append(8 - text.size() % 8, '\0'); }

}  // namespace

std::string PerfFile::number(uint64_t value, size_t size) const {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  if (order_ == std::endian::big) std::ranges::reverse(bytes);
  return bytes;
}

std::string PerfFile::words(const Words& values) const {
  std::string bytes;
  for (const uint64_t value : values) bytes += number(value);
  return bytes;
}

std::string PerfFile::text(const std::string& value) const { return number(padded(value).size(), 4) + padded(value); }

void PerfFile::record(uint32_t type, uint16_t misc, const std::string& body) {
  records += number(type, 4) + number(misc, 2) + number(8 + body.size(), 2) + body;
}

void PerfFile::kernel_record(uint32_t type, uint16_t misc, const std::string& body, uint64_t time) {
  record(type, misc, body + number(kPid, 4) + number(kPid, 4) + words({time, 1}));
}

void PerfFile::map(const std::string& path, uint64_t start, uint64_t length, uint64_t time, uint16_t mode,
                   uint64_t offset) {
  kernel_record(PERF_RECORD_MMAP, mode,
                number(kPid, 4) + number(kPid, 4) + words({start, length, offset}) + padded(path), time);
}

void PerfFile::sample(uint64_t ip, uint64_t time, const std::string& rest, uint16_t misc, uint64_t id) {
  record(PERF_RECORD_SAMPLE, misc, words({id, ip}) + number(kPid, 4) + number(kPid, 4) + number(time) + rest);
}

void PerfFile::build_id(const std::string& path, const std::string& hex, uint16_t mode) {
  std::string body = number(UINT32_MAX, 4);
  for (size_t i = 0; i < hex.size(); i += 2) body += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  body.resize(28);
  body += padded(path);
  features[2] += number(0, 4) + number(mode, 2) + number(8 + body.size(), 2) + body;
}

void PerfFile::compress(uint32_t type, size_t piece) {
  const std::string plain = std::exchange(records, "");
  ZSTD_CCtx* context = ZSTD_createCCtx();
  for (size_t start = 0; start < plain.size(); start += piece) {
    std::string packed(60000, '\0');
    ZSTD_inBuffer from{&plain[start], std::min(piece, plain.size() - start), 0};
    ZSTD_outBuffer to{packed.data(), packed.size(), 0};
    ZSTD_compressStream2(context, &to, &from, ZSTD_e_flush);
    packed.resize(to.pos);
    record(type, 0, type == 81 ? packed : number(packed.size()) + padded(packed));
  }
  ZSTD_freeCCtx(context);
}

std::string PerfFile::attribute(const EventSpec& event) const {
  const auto flag = [&](unsigned position) {
    return uint64_t{1} << (order_ == std::endian::big ? 63 - position : position);
  };
  uint64_t flags = flag(18);
  for (const unsigned position : event.flags) flags |= flag(position);
  std::string bytes = number(event.type, 4) + number(attribute_size, 4) +
                      words({event.config, 1000, kBasicFields | event.fields, event.read_format, flags, 0, 0, 0,
                             event.branch_type, event.user_registers});
  bytes.resize(std::min<size_t>(attribute_size, 144));
  return bytes.append(attribute_size - bytes.size(), '\xee');
}

std::string PerfFile::file() const {
  std::string bitmap;
  for (unsigned first = 0; first < 256; first += static_cast<unsigned>(8 * long_size)) {
    uint64_t word = 0;
    for (const auto& [feature, body] : features)
      word |= feature - first < 8 * long_size ? uint64_t{1} << (feature - first) : 0;
    bitmap += number(word, long_size);
  }
  const size_t entry = attribute_size + 16;
  std::string bytes = words({0x32454c4946524550, 104, entry, 104 + 8 * events.size(), entry * events.size(),
                             data_offset(), records.size(), 0, 0}) +
                      bitmap;
  for (size_t i = 0; i < events.size(); ++i) bytes += number(i + 1);
  for (size_t i = 0; i < events.size(); ++i) bytes += attribute(events[i]) + words({104 + 8 * i, 8});
  bytes += records;
  std::string bodies;
  const size_t start = bytes.size() + 16 * features.size();
  for (const auto& [feature, body] : features) {
    bytes += words({start + bodies.size(), body.size()});
    bodies += body;
  }
  return bytes + bodies;
}

std::string PerfFile::pipe() const {
  PerfFile head(order_);
  for (size_t i = 0; i < events.size(); ++i) head.record(64, 0, attribute(events[i]) + number(i + 1));
  for (const auto& [feature, body] : features) head.record(80, 0, number(feature) + body);
  return words({0x32454c4946524550, 16}) + head.records + records;
}

PerfFile two_libraries(std::endian order) {
  PerfFile file(order);
  file.events = {{.fields = PERF_SAMPLE_CALLCHAIN}, {.config = PERF_COUNT_SW_PAGE_FAULTS}};
  file.features = {{3, file.text("box")}, {6, file.text("s390x")}};
  file.map("/none/old", 0x1000, 0x1000);
  file.sample(0x1010, 10, file.words({3, PERF_CONTEXT_USER, 0x1010, 0x1021}));
  file.sample(0x1030, 30, "", kUser, 2);
  file.round();
  file.map("/none/new", 0x1000, 0x1000, 20);
  file.round();
  return file;
}

LoadedProfile read_bytes(const std::string& contents, const ReadOptions& options) {
  const Sandbox sandbox;
  return LoadedProfile::read(sandbox.write("perf.data", contents), options);
}

}  // namespace stipple::test
