// A program or library together with its separate debug file. Nothing is read before it is asked for.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "binary/debug_file.h"
#include "binary/elf_file.h"
#include "binary/symbol_table.h"

namespace stipple {

class Binary {
 public:
  // `path` is where the file was mapped from.
  Binary(std::unique_ptr<ElfFile> file, std::string path, DebugSearch search);

  const ElfFile& file() const { return *file_; }
  const std::string& path() const { return path_; }
  const DebugSearch& search() const { return search_; }
  // Null if there is none.
  const ElfFile* debug_file();
  // For one that came from elsewhere. Earlier symbols are no longer valid.
  void set_debug_file(std::unique_ptr<ElfFile> file);
  std::optional<Symbol> find_symbol(LinkAddress address);
  // From `address` up to the result, find_symbol() gives one answer.
  LinkAddress end_of_same_symbol(LinkAddress address);

 private:
  const SymbolTable& symbols();
  const SymbolTable* mini_symbols();

  std::unique_ptr<ElfFile> file_;
  std::string path_;
  DebugSearch search_;
  std::optional<std::unique_ptr<ElfFile>> debug_file_;
  std::optional<SymbolTable> symbols_;
  std::optional<std::unique_ptr<ElfFile>> mini_file_;
  std::optional<SymbolTable> mini_symbols_;
};

}  // namespace stipple
