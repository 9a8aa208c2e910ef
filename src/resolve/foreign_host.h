#pragma once

#include <string>

#include "model/quality.h"
#include "resolve/foreign_files.h"
#include "resolve/foreign_kernel.h"
#include "resolve/host.h"

namespace stipple {

// The machine that another tool's file was recorded on. foreign_files.h says which files here may stand for its own.
class ForeignHost : public Host {
 public:
  // What cannot be found is noted in `quality`. Throws if a path that the user gave cannot be read.
  ForeignHost(ForeignPaths paths, Quality& quality);

  // As uname calls it. Stacks can be unwound only once it is known.
  void set_machine(std::string machine) { machine_ = std::move(machine); }
  // The recording was over when the file at `path` was last written.
  void date_by(const std::string& path);
  ForeignKernel& kernel() { return kernel_; }

  std::string_view machine() const override { return machine_; }
  std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range) override;
  std::optional<KernelSymbol> kernel_symbol(RuntimeAddress address) override { return find_symbol(nullptr, address); }
  std::optional<KernelSymbol> mapped_kernel_symbol(const KernelMapping& mapping, RuntimeAddress address) override {
    return find_symbol(&mapping, address);
  }

 protected:
  // Like open(), but null without a note.
  std::unique_ptr<Binary> find_binary(const MappedFile& file) const;

 private:
  std::optional<KernelSymbol> find_symbol(const KernelMapping* mapping, RuntimeAddress address);

  ForeignPaths paths_;
  Quality& quality_;
  std::string machine_;
  ForeignKernel kernel_{paths_};
};

}  // namespace stipple
