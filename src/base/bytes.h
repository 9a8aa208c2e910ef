// The one reader that every parser goes through, and its counterpart for writing.
// No read leaves the bytes it was given: one that would throws FormatError.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stipple {

using Bytes = std::span<const uint8_t>;

inline Bytes as_bytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Lower-case hexadecimal, two digits a byte.
std::string to_hex(Bytes bytes);

// Converts between the host's byte order and `order`, in either direction.
template <std::unsigned_integral T>
constexpr T in_order(T value, std::endian order) {
  if (sizeof(T) == 1 || order == std::endian::native) return value;
  return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(Bytes bytes, std::endian order = std::endian::little) : bytes_(bytes), order_(order) {}

  std::endian order() const { return order_; }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  bool empty() const { return remaining() == 0; }

  Bytes bytes(uint64_t size) {
    if (size > remaining()) overrun(size);
    position_ += size;
    return bytes_.subspan(position_ - size, size);
  }
  // `count` items of `size` bytes each; the product cannot overflow.
  Bytes array(uint64_t count, size_t size) {
    uint64_t total = 0;
    return bytes(__builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
  }
  Bytes rest() { return bytes(remaining()); }
  void skip(uint64_t size) { bytes(size); }
  // A reader of the next `size` bytes, which this one then skips.
  ByteReader part(uint64_t size) { return ByteReader(bytes(size), order_); }
  // A reader of the same bytes that stands at `offset` from their start.
  ByteReader at(uint64_t offset) const {
    ByteReader reader(bytes_, order_);
    reader.skip(offset);
    return reader;
  }

  template <std::unsigned_integral T>
  T read() {
    T value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return in_order(value, order_);
  }
  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  int32_t i32() { return static_cast<int32_t>(u32()); }
  // A word of 4 or 8 bytes.
  uint64_t word(size_t size) { return size == 4 ? u32() : u64(); }

  // Unsigned LEB128.
  uint64_t varint() {
    const uint8_t first = u8();
    return first < 0x80 ? first : long_varint(first);
  }
  // A varint whose lowest bit is the sign.
  int64_t zigzag() {
    const uint64_t value = varint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

  // Text up to a NUL, which is consumed too.
  std::string_view c_string();
  // The text before the first NUL, if any, in a field of `size` bytes.
  std::string_view padded_string(uint64_t size);
  // Text behind its length as a varint.
  std::string_view string() { return as_text(bytes(varint())); }

 private:
  [[noreturn]] void overrun(uint64_t wanted) const;
  uint64_t long_varint(uint8_t first);

  Bytes bytes_;
  size_t position_ = 0;
  std::endian order_ = std::endian::little;
};

// Writes little-endian.
class ByteWriter {
 public:
  Bytes view() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  void clear() { bytes_.clear(); }

  void bytes(Bytes bytes);
  void zeros(size_t count) { bytes_.resize(bytes_.size() + count); }

  template <std::unsigned_integral T>
  void write(T value) {
    value = in_order(value, std::endian::little);
    bytes({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }
  void u8(uint8_t value) { bytes_.push_back(value); }
  void u16(uint16_t value) { write(value); }
  void u32(uint32_t value) { write(value); }
  void u64(uint64_t value) { write(value); }

  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) u8(static_cast<uint8_t>(value | 0x80));
    u8(static_cast<uint8_t>(value));
  }
  void zigzag(int64_t value) { varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63)); }
  void string(std::string_view text) {
    varint(text.size());
    bytes(as_bytes(text));
  }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace stipple
