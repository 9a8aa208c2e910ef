#include "cli/annotator.h"

#include <set>

#include "base/error.h"

namespace stipple {

Annotator::Annotator(const Profile& profile, const CodeTally& tally, const Options& options)
    : profile_(profile),
      tally_(tally),
      source_(options.source),
      binaries_(options.code ? options.code : std::make_shared<ProfileCode>(options.binaries)),
      code_(profile, *binaries_, options.syntax),
      files_(options.source_directories, options.old_source_directories, binaries_->paths().sysroot) {}

std::vector<AnnotatedFunction> Annotator::annotate(std::span<const FunctionId> functions,
                                                   std::span<const EventId> events) {
  std::vector<std::vector<std::vector<CodeHit>>> hits;  // By event, then by function.
  hits.reserve(events.size());
  for (const EventId event : events) hits.push_back(find_hits(profile_, tally_.rows(event), functions));
  std::vector<AnnotatedFunction> annotated;
  for (size_t i = 0; i < functions.size(); ++i) {
    std::set<FileOffset> sampled;
    for (const auto& of_event : hits) {
      for (const CodeHit& hit : of_event[i]) sampled.insert(profile_[hit.frame].offset);
    }
    annotated.push_back({functions[i], code_.read(functions[i], std::vector(sampled.begin(), sampled.end()))});
    AnnotatedFunction& function = annotated.back();
    for (const auto& of_event : hits)
      function.events.push_back(stipple::annotate(profile_, of_event[i], function.code));
    if (source_) add_sources(function);
  }
  return annotated;
}

void Annotator::add_sources(AnnotatedFunction& function) {
  const FunctionCode& code = function.code;
  for (const Annotation& annotation : function.events) {
    for (const auto& [path, costs] : annotation.files) {
      const auto& archived = binaries_->archive.sources;
      const auto stored = archived.find({profile_[function.function].module, path});
      if (stored != archived.end()) function.sources[path] = stored->second;
      if (stored != archived.end() && stored->second->state == SourceText::State::kUnchanged) continue;
      const SourceFiles::Evidence evidence{code.checksums.contains(path) ? code.checksums.at(path) : "",
                                           code.built != 0 ? code.built : profile_.origin.start_date,
                                           costs.rbegin()->first};
      auto& text = texts_[{path, evidence.checksum, evidence.built}];
      const bool too_short =
          text && text->state < SourceText::State::kChanged && text->lines.size() < evidence.last_line;
      if (!text || too_short) text = std::make_shared<SourceText>(files_.read(path, evidence));
      if (stored == archived.end() || text->state < stored->second->state) function.sources[path] = text;
    }
  }
}

X86Syntax parse_syntax(std::string_view name) {
  if (name != "att" && name != "intel") throw UsageError("the syntax is att or intel, not '{}'", name);
  return name == "att" ? X86Syntax::kAtt : X86Syntax::kIntel;
}

}  // namespace stipple
