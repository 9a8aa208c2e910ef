// The symbols that simpleperf and hiperf put in their files, so that a phone's binaries are not needed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/raw_events.h"
#include "resolve/host.h"

namespace stipple::perf_data {

class EmbeddedSymbols {
 public:
  // Each throws FormatError.
  void read_simpleperf_files(ByteReader feature, bool as_protobuf);
  void read_hiperf_files(ByteReader feature);
  // The bodies of the records that simpleperf wrote before it had a feature for this.
  void read_file_record(ByteReader body);
  void read_symbol_record(ByteReader body);

  // How a file's addresses relate to its offsets is sometimes told only by where it was mapped.
  void on_map(const MapEvent& event);

  bool empty() const { return files_.empty(); }
  bool has(const std::string& path) const { return files_.contains(path); }
  // In the kernel and its modules, `offset` is the run-time address.
  std::optional<RecordedSymbol> find(const std::string& path, FileOffset offset);

 private:
  // As simpleperf numbers them.
  enum class Kind : uint64_t { kKernel, kModule, kElf, kDex, kSymbolMap };

  struct Symbol {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string name;
  };

  struct File {
    Kind kind = Kind::kKernel;
    uint64_t code_address = 0;
    std::optional<uint64_t> code_offset;
    std::vector<Symbol> symbols;
    bool sorted = false;
  };

  struct Place {
    RuntimeAddress start;
    FileOffset offset;
  };

  // From an offset to an address.
  static uint64_t shift_of(const File& file, const Place& place);
  void read_plain_file(ByteReader item);
  void read_protobuf_file(Bytes item);

  std::map<std::string, File, std::less<>> files_;
  std::map<std::string, Place> places_;  // Of all files, as their symbols may come later.
  std::map<uint64_t, File*> numbered_;
};

}  // namespace stipple::perf_data
