#include "binary/binary.h"

#include "binary/mini_debug_info.h"

namespace stipple {

Binary::Binary(std::unique_ptr<ElfFile> file, std::string path, DebugSearch search)
    : file_(std::move(file)), path_(std::move(path)), search_(std::move(search)) {}

const ElfFile* Binary::debug_file() {
  if (!debug_file_) debug_file_ = find_debug_file(*file_, path_, search_);
  return debug_file_->get();
}

void Binary::set_debug_file(std::unique_ptr<ElfFile> file) {
  symbols_.reset();
  debug_file_ = std::move(file);
}

std::optional<Symbol> Binary::find_symbol(LinkAddress address) {
  if (!symbols_) {
    // A debug file has every symbol, also where the binary was only partly stripped.
    const ElfFile* debug = debug_file();
    symbols_.emplace(debug != nullptr && debug->section(".symtab") != nullptr ? *debug : *file_);
  }
  const auto symbol = symbols_->find(address);
  if (symbol && symbol->sized) return symbol;
  if (!mini_file_) {
    mini_file_ = mini_debug_info(*file_);
    if (*mini_file_ != nullptr) mini_symbols_.emplace(**mini_file_);
  }
  const auto mini = mini_symbols_ ? mini_symbols_->find(address) : std::nullopt;
  return mini && mini->sized ? mini : symbol;
}

}  // namespace stipple
