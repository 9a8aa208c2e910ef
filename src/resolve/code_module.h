#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "binary/file_watch.h"
#include "resolve/frame_table.h"
#include "resolve/host.h"
#include "unwind/site_table.h"
#include "unwind/unwind_table.h"
#include "unwind/walk.h"

namespace stipple {

// One mapped file, shared by all processes that map it, with the frame and the rule of each address met so far.
// The file is opened when the first sample lands in it.
class CodeModule {
 public:
  CodeModule(MappedFile file, ModuleKind kind, Host& host, FrameTable& frames);

  // Whether a path in a map event stands for memory that no file backs.
  static bool is_anonymous(std::string_view path);

  // Whether a runtime put the code there: it is in no file, or in one that .NET maps itself.
  static bool may_be_generated(std::string_view path);
  bool is_generated(const MappedRange& range);
  // Keeps the file within reach for its first sample. If an earlier process's could not be had, this one's is used.
  void on_mapped(const MappedRange& range, const ParentFinder& parent_of);

  const SiteTable& sites(bool in_call) const { return sites_[in_call]; }
  // `range` is where the process that is asking has it mapped.
  Site add_site(FileOffset offset, bool in_call, const MappedRange& range);
  const FrameRules* frame_rules_at(FileOffset offset, bool in_call);
  bool may_follow_call(FileOffset offset) const;

  // False if it has read another version of the file. Any will do for 0.
  bool take_version(uint64_t version);
  ModuleId id(const MappedRange& range);
  // Null before id() has been called, and if the file cannot be had.
  Binary* binary() const { return binary_.get(); }

 private:
  struct KnownFunction {
    FunctionId id{};
    uint32_t size = 0;  // So many bytes from its start are in it, as far as the unwind table's entry reaches.
  };

  FunctionId function_at(FileOffset offset, LinkAddress address);
  FunctionId name_function(FileOffset offset, LinkAddress address, std::optional<LinkAddress> start);

  MappedFile file_;
  ModuleKind kind_;
  bool may_be_generated_ = may_be_generated(file_.path);
  Host& host_;
  FrameTable& frames_;
  std::optional<ModuleId> id_;
  std::unique_ptr<Binary> binary_;
  std::optional<FileWatch> watch_;
  std::optional<UnwindTable> table_;
  // Calls have a table of their own: they are few and met again and again, unlike interrupted instructions.
  std::array<SiteTable, 2> sites_;
  absl::flat_hash_map<uint64_t, KnownFunction> functions_;  // By their link address.
  std::vector<FunctionId> throwers_;
  std::unordered_map<uint64_t, std::optional<FrameRules>> frame_rules_;
};

}  // namespace stipple
