#include "base/bytes.h"

#include <fmt/format.h>

#include "base/error.h"

namespace stipple {

std::string to_hex(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

void ByteReader::overrun(uint64_t wanted) const {
  throw FormatError("a field of {} bytes starts where only {} are left", wanted, remaining());
}

uint64_t ByteReader::long_varint(uint8_t first) {
  uint64_t value = first & 0x7f;
  for (int shift = 7; shift < 64; shift += 7) {
    const uint8_t byte = u8();
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw FormatError("a number is longer than 64 bits");
}

std::string_view ByteReader::c_string() {
  const size_t length = as_text(bytes_.subspan(position_)).find('\0');
  if (length == std::string_view::npos) throw FormatError("a string has no end");
  return as_text(bytes(length + 1).first(length));
}

std::string_view ByteReader::padded_string(uint64_t size) {
  const std::string_view field = as_text(bytes(size));
  return field.substr(0, field.find('\0'));
}

void ByteWriter::bytes(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

}  // namespace stipple
