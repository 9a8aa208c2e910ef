// The shapes in which opannotate prints source and assembly.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ui/annotation_page.h"

namespace stipple::compat {

// Samples, for each column.
using ColumnCounts = std::vector<uint64_t>;

ColumnCounts counts_of(const AnnotatedFunction& function);

// One source file with the samples of all functions that have code in it.
struct AnnotatedFile {
  std::string path;  // As compiled.
  std::shared_ptr<const SourceText> source;
  ColumnCounts total;
  std::map<uint32_t, ColumnCounts> lines;                       // Only those with samples.
  std::multimap<uint32_t, const AnnotatedFunction*> functions;  // By their first line.

  const std::string& name() const { return source->path.empty() ? path : source->path; }
};

// The files that have samples, the heaviest first.
std::vector<AnnotatedFile> gather_files(std::span<const AnnotatedFunction> functions);

class AnnotatedText {
 public:
  // Shares are of `whole`.
  AnnotatedText(const Profile& profile, ColumnCounts whole) : profile_(profile), whole_(std::move(whole)) {}

  static std::string comment(const std::vector<std::string>& lines);
  std::string file_total(const AnnotatedFile& file) const;
  // Source that goes to a file keeps every byte; elsewhere only tabs are left to steer a terminal.
  void print_source(const AnnotatedFile& file, bool verbatim, Output& output) const;
  void print_assembly(const AnnotatedFunction& function, Output& output) const;

 private:
  std::string numbers(const ColumnCounts& counts) const;
  std::string margin(const ColumnCounts& counts) const;
  std::string function_total(const AnnotatedFunction& function) const;

  const Profile& profile_;
  ColumnCounts whole_;
};

}  // namespace stipple::compat
