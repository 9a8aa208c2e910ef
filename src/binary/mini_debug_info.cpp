#include "binary/mini_debug_info.h"

#include <lzma.h>

#include "binary/shared_library.h"

namespace stipple {

std::unique_ptr<ElfFile> mini_debug_info(const ElfFile& binary) try {
  // Symbols compress about tenfold, and xz -9 needs 65 MiB to expand them.
  constexpr uint64_t kLargest = 256 << 20;
  constexpr uint64_t kMostMemory = 128 << 20;
  const ElfSection* section = binary.section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  static const SharedLibrary library("liblzma.so.5", "read MiniDebugInfo");
  STIPPLE_IMPORT(library, lzma_stream_buffer_decode);
  for (const uint64_t factor : {16, 64, 256}) {
    std::vector<uint8_t> image(std::min((section->bytes.size() + 4096) * factor, kLargest));
    uint64_t memory_limit = kMostMemory;
    size_t read = 0;
    size_t made = 0;
    const lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, nullptr, section->bytes.data(), &read,
                                                      section->bytes.size(), image.data(), &made, image.size());
    if (result == LZMA_OK) return ElfFile::from_image(Bytes(image).first(made));
    if (result != LZMA_BUF_ERROR || image.size() == kLargest) break;
  }
  return nullptr;
} catch (const Error&) {
  return nullptr;  // The frames then count as having no symbol.
}

}  // namespace stipple
