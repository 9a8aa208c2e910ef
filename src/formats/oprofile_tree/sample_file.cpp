#include "formats/oprofile_tree/sample_file.h"

#include <array>

#include "base/error.h"

namespace stipple::oprofile {
namespace {

constexpr size_t kDescriptorSize = 32;
constexpr size_t kNodeSize = 16;
constexpr size_t kBucketSize = 4;

// The header is the writer's C structure, so it depends on the ABI, which the file does not name.
struct HeaderLayout {
  uint32_t version;
  size_t size;
  size_t modified_at;
  size_t modified_size;  // Whether the callee is the kernel follows.
};

constexpr auto kLayouts = std::to_array<HeaderLayout>({
    {0x13, 72, 40, 8},
    {0x13, 64, 36, 8},  // i386
    {0x12, 88, 40, 8},
    {0x12, 80, 36, 8},  // i386
    {0x11, 88, 40, 8},
    {0x11, 76, 36, 4},  // i386
    {0x11, 80, 40, 4},  // Other 32-bit machines.
});

// The layout that puts a sensible table behind the header, and for choice one that ends where the file does.
const HeaderLayout& find_layout(const ByteReader& head, uint32_t version, uint64_t file_size) {
  const HeaderLayout* sensible = nullptr;
  for (const HeaderLayout& layout : kLayouts) {
    if (layout.version != version || head.remaining() < layout.size + kDescriptorSize) continue;
    ByteReader descriptor = head.at(layout.size);
    const uint64_t capacity = descriptor.u32();
    const uint64_t used = descriptor.u32();
    if (!std::has_single_bit(capacity) || used == 0 || used > capacity) continue;
    if (file_size == layout.size + kDescriptorSize + capacity * (kNodeSize + kBucketSize)) return layout;
    if (sensible == nullptr) sensible = &layout;
  }
  if (sensible == nullptr) throw FormatError("its header is cut short, or no table follows it");
  return *sensible;
}

}  // namespace

SampleFile::SampleFile(const std::string& path) : input_(open_regular_file(path), path) {
  const Bytes bytes = input_.peek(128);
  if (!recognises(bytes) || bytes.size() < 8) throw FormatError("it does not start as a sample file does");
  order_ = bytes[4] == 0 ? std::endian::big : std::endian::little;
  const ByteReader head(bytes, order_);
  const uint32_t version = head.at(4).u32();
  if (version < kLayouts.back().version || version > kLayouts.front().version) {
    throw FormatError("its version is {:#x}, and only 0x11 to 0x13 (OProfile 0.9.7 to 1.4) are known", version);
  }
  const HeaderLayout& layout = find_layout(head, version, input_.size());
  is_kernel_ = head.at(24).u32() != 0;
  ByteReader fields = head.at(layout.modified_at - sizeof(double));
  cpu_speed_ = std::bit_cast<double>(fields.u64());
  modified_ = fields.word(layout.modified_size);
  callee_is_kernel_ = fields.u32() != 0;
  // The first node is never used.
  nodes_left_ = head.at(layout.size + 4).u32() - 1;
  input_.seek(layout.size + kDescriptorSize + kNodeSize);
}

std::optional<SampleFile::Node> SampleFile::next() {
  if (nodes_left_ == 0) return std::nullopt;
  --nodes_left_;
  ByteReader node(input_.read(kNodeSize), order_);
  return Node{node.u64(), node.u32()};
}

}  // namespace stipple::oprofile
