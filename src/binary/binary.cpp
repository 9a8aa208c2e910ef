#include "binary/binary.h"

#include <algorithm>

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

const SymbolTable& Binary::symbols() {
  if (symbols_) return *symbols_;
  // A debug file has every symbol, also where the binary was only partly stripped.
  const ElfFile* debug = debug_file();
  return symbols_.emplace(debug != nullptr && debug->section(".symtab") != nullptr ? *debug : *file_);
}

const SymbolTable* Binary::mini_symbols() {
  if (!mini_file_) {
    mini_file_ = mini_debug_info(*file_);
    if (*mini_file_ != nullptr) mini_symbols_.emplace(**mini_file_);
  }
  return mini_symbols_ ? &*mini_symbols_ : nullptr;
}

std::optional<Symbol> Binary::find_symbol(LinkAddress address) {
  const auto symbol = symbols().find(address);
  if (symbol && symbol->sized) return symbol;
  const auto mini = mini_symbols() != nullptr ? mini_symbols()->find(address) : std::nullopt;
  return mini && mini->sized ? mini : symbol;
}

LinkAddress Binary::end_of_same_symbol(LinkAddress address) {
  const LinkAddress end = symbols().end_of_same(address);
  // Mini symbols count only where the others have failed, and have then been read.
  return mini_symbols_ ? std::min(end, mini_symbols_->end_of_same(address)) : end;
}

}  // namespace stipple
