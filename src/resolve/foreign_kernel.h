#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "resolve/foreign_files.h"

namespace stipple {

// Names the kernel addresses of a recording: from a symbol list that came with it, from the ELF files of its kernel
// and modules, or from the running kernel if that is the recorded one.
class ForeignKernel {
 public:
  // Throws if `paths.kallsyms` is given and holds no addresses.
  explicit ForeignKernel(const ForeignPaths& paths);

  // Takes a symbol list from the recording, unless the user gave one.
  void offer_list(std::string kallsyms);
  // As uname gives them. The release tells where the kernel's file is, and both tell whether it is running here.
  void set_system(std::string release, const std::string& host_name);
  // Where the kernel's code was, which tells the same of a recording that says nothing else.
  void set_text(RuntimeAddress start, RuntimeAddress end) { text_ = {start, end}; }
  bool is_running() const;

  // `mapping` is null if the source has told of none there.
  std::optional<KernelSymbol> find(const KernelMapping* mapping, RuntimeAddress address);

 private:
  KernelSymbols load_list(const KernelMapping* kernel);
  KernelSymbols load_image(const KernelMapping& mapping) const;

  const ForeignPaths& paths_;
  std::string release_;
  bool is_running_ = false;
  std::optional<std::pair<RuntimeAddress, RuntimeAddress>> text_;
  std::string list_text_;
  std::optional<KernelSymbols> list_;
  bool list_is_placed_ = false;  // It has been checked against the kernel's own mapping.
  std::map<std::tuple<std::string, uint64_t>, KernelSymbols> images_;
};

}  // namespace stipple
