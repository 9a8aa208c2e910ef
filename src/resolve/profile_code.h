// The code behind one profile: its modules' binaries, each opened when it is first asked about and then shared by all
// that need lines or instructions, and whatever the profile itself has archived.
//
// What always holds: a binary is used only as foreign_files.h allows, so never one with another build id.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/code_archive.h"
#include "resolve/foreign_host.h"
#include "resolve/module_code.h"

namespace stipple {

class ProfileCode {
 public:
  // Throws if a path that the user gave cannot be read.
  explicit ProfileCode(const ForeignPaths& paths) : paths_(paths), host_(paths, unused_) {}

  const ForeignPaths& paths() const { return paths_; }
  // Null if no file can be had. Profiles that share this must number their modules alike.
  ModuleCode* of(const Profile& profile, ModuleId id);
  // From the profile if it has the line, and otherwise from the debug information.
  SourceLine line_of(const Profile& profile, FrameId id);
  // Sentences on debug information that was incomplete or damaged.
  std::vector<std::string> notes(const Profile& profile) const;

  CodeArchive archive;

 private:
  std::unique_ptr<Binary> open(const Module& module, const Origin& origin);

  ForeignPaths paths_;
  Quality unused_;  // Each user says for itself what a missing binary costs.
  ForeignHost host_;
  std::map<ModuleId, std::unique_ptr<ModuleCode>> modules_;
};

}  // namespace stipple
