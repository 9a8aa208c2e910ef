#include "capture/haste.h"

#include <absl/hash/hash.h>

#include <utility>

#include "base/clock.h"
#include "capture/record_layout.h"

namespace stipple {

bool Haste::maps_new_code(Bytes record, uint64_t time) {
  ByteReader body(record, std::endian::native);
  if ((RecordHeader::read(body).misc & PERF_RECORD_MISC_MMAP_DATA) != 0) return false;
  body.skip(32);
  const std::string_view identity = as_text(body.bytes(24));
  body.skip(8);
  const std::string_view path = body.padded_string(body.remaining());
  // Generated code is named by reading its process.
  if (path.starts_with("//") || path.starts_with("/memfd:")) return true;
  // The resolver holds a file for some seconds. Should it have missed this one, it gets another chance each second.
  const uint64_t hash = absl::HashOf(identity, path, time / kSecond);
  return std::exchange(files_[hash % kRemembered], hash) != hash;
}

bool Haste::ends_at_new_page(uint64_t address) {
  // A thread's copies all end at the top of its stack, until one ends at an untouched page.
  return std::exchange(stack_ends_[absl::HashOf(address) % kRemembered], address) != address;
}

}  // namespace stipple
