#pragma once

#include <map>
#include <memory>
#include <string>

#include "binary/debug_info.h"
#include "formats/reader.h"
#include "resolve/foreign_host.h"

namespace stipple::compat {

// What opreport shows of a function that only its binary knows. Each binary is opened when it is first asked about.
class ImageDetails {
 public:
  ImageDetails(const Profile& profile, const ReadOptions& options);

  // The address that the linker gave `offset` or, without the binary, `offset` itself.
  uint64_t address(const Function& function, FileOffset offset);
  std::optional<DebugInfo::Line> line(const Function& function, FileOffset offset);
  // Without the binary it is the name that the profile has.
  std::string mangled_name(const Function& function);

 private:
  struct Image {
    std::unique_ptr<Binary> binary;
    std::optional<DebugInfo> lines;
  };

  Image& image_of(const Function& function);
  std::optional<LinkAddress> link_address(const Function& function, FileOffset offset);

  const Profile& profile_;
  Quality unused_;  // Reading the profile has already told of missing binaries.
  ForeignHost host_;
  std::map<ModuleId, Image> images_;
};

}  // namespace stipple::compat
