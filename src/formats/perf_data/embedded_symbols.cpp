#include "formats/perf_data/embedded_symbols.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"

namespace stipple::perf_data {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint32_t number(uint32_t field) { return protozero::tag_and_type(field, pbf_wire_type::varint); }
constexpr uint32_t text(uint32_t field) { return protozero::tag_and_type(field, pbf_wire_type::length_delimited); }

}  // namespace

void EmbeddedSymbols::read_simpleperf_files(ByteReader feature, bool as_protobuf) try {
  while (!feature.empty()) {
    ByteReader item = feature.part(feature.u32());
    as_protobuf ? read_protobuf_file(item.rest()) : read_plain_file(item);
  }
} catch (const protozero::exception& error) {
  throw FormatError("a table of symbols is broken ({})", error.what());
}

void EmbeddedSymbols::read_plain_file(ByteReader item) {
  File& file = files_[std::string(item.c_string())];
  file = {.kind = Kind{item.u32()}, .code_address = item.u64()};
  for (uint32_t left = item.u32(); left > 0; --left) {
    file.symbols.push_back({item.u64(), item.u32(), std::string(item.c_string())});
  }
  if (file.kind != Kind::kDex && !item.empty()) file.code_offset = item.u64();
}

void EmbeddedSymbols::read_protobuf_file(Bytes item) {
  std::string path;
  File file{.code_offset = 0};
  const std::string_view encoded = as_text(item);
  for (pbf_reader fields(encoded.data(), encoded.size()); fields.next();) {
    const uint32_t key = fields.tag_and_type();
    if (key == text(1)) {
      path = fields.get_string();
    } else if (key == number(2)) {
      file.kind = Kind{fields.get_uint64()};
    } else if (key == number(3)) {
      file.code_address = fields.get_uint64();
    } else if (key == text(4)) {
      const pbf_reader message = fields.get_message();
      Symbol& symbol = file.symbols.emplace_back();
      if (pbf_reader field = message; field.next(1, pbf_wire_type::varint)) symbol.address = field.get_uint64();
      if (pbf_reader field = message; field.next(2, pbf_wire_type::varint)) symbol.size = field.get_uint64();
      if (pbf_reader field = message; field.next(3, pbf_wire_type::length_delimited)) symbol.name = field.get_string();
    } else if (key == text(6) || key == text(7)) {
      if (pbf_reader field = fields.get_message(); field.next(1, pbf_wire_type::varint))
        file.code_offset = field.get_uint64();
    } else {
      fields.skip();
    }
  }
  files_[path] = std::move(file);
}

void EmbeddedSymbols::read_hiperf_files(ByteReader feature) {
  const auto read_string = [&] { return std::string(feature.padded_string(feature.u32())); };
  for (uint32_t files = feature.u32(); files > 0; --files) {
    const std::string path = read_string();
    feature.skip(4);  // Its kind, whose numbers vary between releases.
    File file{path.starts_with("[kernel") || path.ends_with(".ko") ? Kind::kKernel : Kind::kElf, feature.u64(),
              feature.u64()};
    read_string();  // Its build id.
    for (uint32_t left = feature.u32(); left > 0; --left)
      file.symbols.push_back({feature.u64(), feature.u32(), read_string()});
    files_[path] = std::move(file);
  }
}

void EmbeddedSymbols::read_file_record(ByteReader body) {
  const Kind kind{body.u64()};
  const uint64_t id = body.u64();
  const uint64_t code_address = body.u64();
  File& file = files_[std::string(body.c_string())];
  file.kind = kind;
  file.code_address = code_address;
  numbered_[id] = &file;
}

void EmbeddedSymbols::read_symbol_record(ByteReader body) {
  Symbol symbol{body.u64(), body.u64()};
  const auto file = numbered_.find(body.u64());
  if (file == numbered_.end()) throw FormatError("a symbol belongs to no file");
  symbol.name = body.c_string();
  file->second->symbols.push_back(std::move(symbol));
  file->second->sorted = false;
}

void EmbeddedSymbols::on_map(const MapEvent& event) { places_[std::string(event.path)] = {event.start, event.offset}; }

uint64_t EmbeddedSymbols::shift_of(const File& file, const Place& place) {
  const auto offset = file.code_offset == UINT64_MAX ? std::nullopt : file.code_offset;
  // Old files leave the offset out, and mean that of the mapping.
  if (file.kind == Kind::kElf) return file.code_address - offset.value_or(place.offset.value);
  if (file.kind == Kind::kModule) return file.code_address - offset.value_or(0) - place.start.value;
  return file.kind == Kind::kSymbolMap ? place.start.value - place.offset.value : 0;
}

std::optional<RecordedSymbol> EmbeddedSymbols::find(const std::string& path, FileOffset offset) {
  const auto found = files_.find(path);
  if (found == files_.end()) return std::nullopt;
  File& file = found->second;
  if (!std::exchange(file.sorted, true)) std::ranges::sort(file.symbols, {}, &Symbol::address);
  const uint64_t shift = shift_of(file, places_[path]);
  const uint64_t address = offset.value + shift;
  const auto after = std::ranges::upper_bound(file.symbols, address, {}, &Symbol::address);
  if (after == file.symbols.begin() || address - after[-1].address >= after[-1].size || after[-1].name.empty()) {
    return std::nullopt;
  }
  return RecordedSymbol{after[-1].name, FileOffset(after[-1].address - shift)};
}

}  // namespace stipple::perf_data
