#pragma once

#include <map>
#include <memory>

#include "binary/line_table.h"
#include "model/source_line.h"
#include "resolve/foreign_host.h"

namespace stipple {

// Finds the source lines of a finished or streaming profile's frames: in the profile if it has them, and otherwise in
// the debug information of the binary that has the recorded build id.
class FrameLines {
 public:
  FrameLines(const Profile& profile, ForeignPaths paths) : profile_(profile), host_(std::move(paths), unused_) {}

  SourceLine find(FrameId id);

 private:
  struct Code {
    std::unique_ptr<Binary> binary;
    std::optional<LineTable> lines;
  };

  const Code& code_of(ModuleId id);

  const Profile& profile_;
  Quality unused_;  // A missing binary costs only lines, and the report that wants them says so.
  ForeignHost host_;
  std::map<ModuleId, Code> modules_;
};

}  // namespace stipple
