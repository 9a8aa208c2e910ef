// The structures are those of HotSpot's memory/heap.hpp, code/codeBlob.hpp and oops/method.hpp.
#include "resolve/hotspot.h"

#include <algorithm>

#include "base/error.h"

namespace stipple {
namespace {

constexpr uint64_t kWord = 8;
constexpr uint64_t kMostHeaps = 8;
constexpr uint64_t kFreeSegment = 0xff;
constexpr uint64_t kLargestFrame = 1 << 20;

}  // namespace

Hotspot::Hotspot(const Descriptor& memory, const ElfFile& library, uint64_t bias)
    : memory_(memory, library, bias),
      heaps_(memory_.place({"CodeCache::_heaps"})),
      heap_count_offset_(memory_.place({"GrowableArrayBase::_len", "GenericGrowableArray::_len"})),
      method_offset_(memory_.place({"nmethod::_method", "CompiledMethod::_method"})) {}

std::optional<Hotspot::Blob> Hotspot::blob_at(RuntimeAddress address) {
  try {
    const uint64_t list = memory_.number(heaps_);
    const uint64_t count = std::min(memory_.number(list + heap_count_offset_, 4), kMostHeaps);
    const uint64_t heaps = memory_.field(list, "GrowableArray<int>::_data");
    for (uint64_t i = 0; i < count; ++i) {
      auto blob = find_blob(memory_.number(heaps + i * kWord), address.value);
      if (blob && blob->start <= address && address < blob->end) return blob;
    }
    return std::nullopt;
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

std::optional<Hotspot::Blob> Hotspot::find_blob(uint64_t heap, uint64_t address) {
  const uint64_t space = heap + memory_.place({"CodeHeap::_memory"});
  const uint64_t low = memory_.field(space, "VirtualSpace::_low");
  if (address < low || address >= memory_.field(space, "VirtualSpace::_high")) return std::nullopt;
  // The map has a byte for each segment, which says how far to go back towards the first one of its block.
  const uint64_t map = memory_.field(heap + memory_.place({"CodeHeap::_segmap"}), "VirtualSpace::_low");
  const uint64_t shift = memory_.field(heap, "CodeHeap::_log2_segment_size", 4) % 64;
  uint64_t segment = (address - low) >> shift;
  while (const uint64_t distance = memory_.number(map + segment, 1)) {
    if (distance == kFreeSegment || distance > segment) return std::nullopt;
    segment -= distance;
  }
  const uint64_t block = low + (segment << shift);
  if (memory_.field(block + memory_.place({"HeapBlock::_header"}), "HeapBlock::Header::_used", 1) == 0) {
    return std::nullopt;
  }
  return read_blob(block + memory_.place({"HeapBlock"}));
}

Hotspot::Blob Hotspot::read_blob(uint64_t blob) {
  const uint64_t start = memory_.has("CodeBlob::_code_begin") ? memory_.field(blob, "CodeBlob::_code_begin")
                                                              : blob + memory_.field(blob, "CodeBlob::_code_offset", 4);
  const uint64_t frame_size = memory_.field(blob, "CodeBlob::_frame_size", 4) * kWord;
  const std::string kind = memory_.c_string(memory_.field(blob, "CodeBlob::_name"));
  return {RuntimeAddress(start), RuntimeAddress(blob + memory_.field(blob, "CodeBlob::_size", 4)),
          kind.ends_with("nmethod") ? read_method_name(memory_.number(blob + method_offset_)) : kind,
          frame_size < kLargestFrame ? static_cast<int32_t>(frame_size) : 0};
}

std::optional<std::string> Hotspot::method_name(uint64_t method) {
  try {
    return read_method_name(method);
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

std::string Hotspot::read_method_name(uint64_t method) const {
  const uint64_t constant = memory_.field(method, "Method::_constMethod");
  const uint64_t pool = memory_.field(constant, "ConstMethod::_constants");
  const uint64_t holder = memory_.field(pool, "ConstantPool::_pool_holder");
  const uint64_t index = memory_.field(constant, "ConstMethod::_name_index", 2);
  if (index >= memory_.field(pool, "ConstantPool::_length", 4)) throw FormatError("this is no method");
  std::string name = read_symbol(memory_.field(holder, "Klass::_name"));
  std::ranges::replace(name, '/', '.');
  return name + '.' + read_symbol(memory_.number(pool + memory_.place({"ConstantPool"}) + index * kWord));
}

std::string Hotspot::read_symbol(uint64_t symbol) const {
  return memory_.text(symbol + memory_.place({"Symbol::_body"}), memory_.field(symbol, "Symbol::_length", 2));
}

}  // namespace stipple
