// Reads a sampled function's instructions and their lines, from the profile's archive or from its binary.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "binary/disassembler.h"
#include "resolve/profile_code.h"

namespace stipple {

class CodeReader {
 public:
  CodeReader(const Profile& profile, ProfileCode& code, X86Syntax syntax);
  ~CodeReader();

  // `sampled` is in rising order.
  FunctionCode read(FunctionId id, std::span<const FileOffset> sampled);

 private:
  struct Code;

  Code& code_of(ModuleId id);
  std::optional<FunctionCode> archived(const Function& function) const;

  const Profile& profile_;
  ProfileCode& code_;
  X86Syntax syntax_;
  std::map<ModuleId, std::unique_ptr<Code>> modules_;
};

}  // namespace stipple
