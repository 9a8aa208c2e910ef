#pragma once

#include <memory>
#include <unordered_map>

#include "formats/perf_data/description.h"
#include "formats/reader.h"
#include "resolve/foreign_host.h"
#include "resolve/resolver.h"

namespace stipple::perf_data {

// The machine as a file describes it. Raw events pass through here to its resolver, and are completed on the way from
// the description, which may still grow meanwhile.
class RecordedMachine final : public ForeignHost, public RawSink {
 public:
  RecordedMachine(Description& description, const ReadOptions& options, Profile& profile, SampleSink& sink);

  uint64_t samples() const { return samples_; }
  // The process of a thread, for samples that name only the thread. Known only after keep_processes().
  int32_t process_of(int32_t tid) const;
  void keep_processes() { keeps_processes_ = true; }

  void on_map(const MapEvent& event) override;
  void on_unmap(const UnmapEvent& event) override { resolver_->on_unmap(event); }
  void on_fork(const ForkEvent& event) override;
  void on_name(const NameEvent& event) override;
  void on_exit(const ExitEvent& event) override { resolver_->on_exit(event); }
  void on_cgroup(uint64_t id, std::string_view path) override { resolver_->on_cgroup(id, path); }
  void on_loss(Counter counter, uint64_t count) override;
  void on_sample(const RawSample& sample) override;

  std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range) override;
  std::optional<KernelSymbol> mapped_kernel_symbol(const KernelMapping& mapping, RuntimeAddress address) override;
  bool has_recorded_symbols() const override { return !description_.symbols.empty(); }
  std::optional<RecordedSymbol> recorded_symbol(const std::string& path, FileOffset offset) override {
    return description_.symbols.find(path, offset);
  }
  std::string thread_name(int32_t tid) override { return tid == 0 ? "swapper" : ""; }

 private:
  Description& description_;
  Origin& origin_;
  std::unique_ptr<Resolver> resolver_;
  uint64_t samples_ = 0;
  bool keeps_processes_ = false;
  std::unordered_map<int32_t, int32_t> processes_;
};

}  // namespace stipple::perf_data
