// Adds up the samples that are memory accesses into tables, each with one row for each value of its keys.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/data_access.h"
#include "analysis/latencies.h"
#include "model/source_line.h"

namespace stipple {

enum class MemoryKey : uint8_t { kAccess, kLevel, kTlb, kSnoop, kThread, kPage, kRegion, kSymbol, kLine, kFunction };
// Also the names on the command line and in JSON.
std::string_view name_of(MemoryKey key);

// What a row's samples have in common. Fields outside its table's keys stay as they are here.
struct MemoryPlace {
  Access access = Access::kUnknown;
  Level level = Level::kUnknown;
  TlbResult tlb = TlbResult::kUnknown;
  Snoop snoop = Snoop::kUnknown;
  std::optional<ThreadId> thread;
  std::optional<uint64_t> page;
  int32_t page_owner = kUnknownId;
  std::string_view region;  // Comes with the symbol too.
  std::string_view symbol;
  std::string_view file;
  uint32_t line = 0;
  std::optional<FunctionId> function;  // Comes with the line too.

  bool knows(MemoryKey key) const;
};

struct MemoryRow {
  MemoryPlace place;
  Weight weight;
  Latencies latencies;
  double stall = 0;  // Latencies times periods: an estimate of the cycles that all such accesses took.
};

struct MemoryTable {
  std::vector<MemoryKey> keys;
  std::vector<MemoryRow> rows;  // By level or result if those are the keys, and otherwise the costliest first.
};

struct MemorySection {
  EventId event{};
  MemoryRow all;
  uint64_t other_samples = 0;  // Those that are not accesses.
  std::vector<MemoryTable> tables;
};

class MemoryView final : public SampleSink {
 public:
  // `page_size` is a power of two.
  MemoryView(const Profile& profile, std::vector<std::vector<MemoryKey>> tables, uint64_t page_size, LineFinder lines);
  ~MemoryView() override;

  void add(const Sample& sample) override;
  // One for each event that has accesses. Their texts live as long as this view. Call it once.
  std::vector<MemorySection> finish();

 private:
  struct Indexes;

  MemoryPlace place_of(const Sample& sample, const DataAccess& access);

  const Profile& profile_;
  std::vector<std::vector<MemoryKey>> tables_;
  uint64_t page_size_;
  LineFinder lines_;  // Empty if no table needs it.
  Details details_;
  Names names_;
  std::vector<MemorySection> sections_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace stipple
