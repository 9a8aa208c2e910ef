#include "binary/binary.h"

namespace stipple {

Binary::Binary(std::unique_ptr<ElfFile> file, std::string path, DebugSearch search)
    : file_(std::move(file)), path_(std::move(path)), search_(std::move(search)) {}

const ElfFile* Binary::debug_file() {
  if (!debug_file_) debug_file_ = find_debug_file(*file_, path_, search_);
  return debug_file_->get();
}

std::optional<Symbol> Binary::find_symbol(LinkAddress address) {
  if (!symbols_) {
    // A debug file has every symbol, also where the binary was only partly stripped.
    const ElfFile* debug = debug_file();
    symbols_.emplace(debug != nullptr && debug->section(".symtab") != nullptr ? *debug : *file_);
  }
  return symbols_->find(address);
}

}  // namespace stipple
