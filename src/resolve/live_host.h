#pragma once

#include <optional>
#include <string>

#include "resolve/host.h"

namespace stipple {

// This machine, while the sampled processes run on it.
class LiveHost final : public Host {
 public:
  LiveHost();

  std::string_view machine() const override { return machine_; }
  std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range) override;
  std::optional<KernelSymbol> kernel_symbol(RuntimeAddress address) override;
  bool is_live() const override { return true; }
  void describe_process(int32_t pid, RawSink& sink) override;
  std::string thread_name(int32_t tid) override;
  void touch_stack(int32_t tid, uint64_t start) override;

 private:
  std::string machine_;
  std::optional<KernelSymbols> kernel_symbols_;
};

}  // namespace stipple
