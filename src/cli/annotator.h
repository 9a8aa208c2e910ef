#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "binary/source_files.h"
#include "resolve/code_reader.h"
#include "ui/annotation_page.h"

namespace stipple {

// Brings samples, binaries and source files together, for `annotate` and `opannotate`.
class Annotator {
 public:
  struct Options {
    std::shared_ptr<ProfileCode> code;  // ProfileInput::code(). Without it, `binaries` are searched.
    ForeignPaths binaries;
    std::vector<std::string> source_directories;
    std::vector<std::string> old_source_directories;
    X86Syntax syntax = X86Syntax::kAtt;
    bool source = true;  // Whether source files are read.
  };

  // Throws if a directory cannot be searched. The profile and the tally may still be empty.
  Annotator(const Profile& profile, const CodeTally& tally, const Options& options);

  std::vector<AnnotatedFunction> annotate(std::span<const FunctionId> functions, std::span<const EventId> events);

 private:
  void add_sources(AnnotatedFunction& function);

  const Profile& profile_;
  const CodeTally& tally_;
  bool source_;
  std::shared_ptr<ProfileCode> binaries_;
  CodeReader code_;
  SourceFiles files_;
  // By path, checksum and date, as two binaries may have been built from two versions of one file.
  std::map<std::tuple<std::string, std::string, uint64_t>, std::shared_ptr<const SourceText>> texts_;
};

X86Syntax parse_syntax(std::string_view name);

}  // namespace stipple
