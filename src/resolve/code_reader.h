// Reads a sampled function's instructions and their lines from its binary.
//
// What always holds: a binary is used only as foreign_files.h allows, so never one with another build id.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "binary/disassembler.h"
#include "resolve/foreign_host.h"

namespace stipple {

class CodeReader {
 public:
  CodeReader(const Profile& profile, const ForeignPaths& paths, X86Syntax syntax);
  ~CodeReader();

  // `sampled` is in rising order.
  FunctionCode read(FunctionId id, std::span<const FileOffset> sampled);

 private:
  struct Code;

  Code& code_of(ModuleId id);
  std::unique_ptr<Binary> open(const Module& module);

  const Profile& profile_;
  X86Syntax syntax_;
  Quality unused_;  // A function says for itself why its code is missing.
  ForeignHost host_;
  std::map<ModuleId, std::unique_ptr<Code>> modules_;
};

}  // namespace stipple
