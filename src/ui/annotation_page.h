// What `annotate` shows, as text or as JSON.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analysis/annotation.h"
#include "ui/report.h"

namespace stipple {

struct AnnotatedFunction {
  FunctionId function{};
  FunctionCode code;
  std::vector<Annotation> events;                                    // One for each event that was asked for.
  std::map<std::string, std::shared_ptr<const SourceText>> sources;  // By the path that was compiled.
};

struct AnnotationSection {
  EventId event{};
  Weight matched;                            // The samples that passed the filters.
  std::vector<AnnotatedFunction> functions;  // Each with this event alone.
  size_t hidden_functions = 0;
};

struct AnnotationPage {
  bool source = true;
  bool assembly = true;
  bool all_rows = false;  // Also in long functions, whose cold parts are otherwise left out.
  std::vector<AnnotationSection> sections;
};

// Empty if the file is where it was, and as it was. `flag` is the one that finds moved files.
std::string source_note(const std::string& path, const SourceText& source, std::string_view flag);
// All that a reader must know to trust the function's listing.
std::vector<std::string> notes_on(const AnnotatedFunction& function, bool with_source);
// What a call or a jump out of the function leads to: its target or, if that is not fixed, what was sampled below it.
std::string target_text(const Profile& profile, const AnnotatedFunction& function, size_t index);
// Empty if the file does not have that line.
std::string_view line_of(const AnnotatedFunction& function, const std::string& path, uint32_t number);
// With its tabs as blanks, and nothing else that steers a terminal.
std::string printable_source(std::string_view line);

void print_annotations(const Summary& summary, const AnnotationPage& page, Output& output);
void print_annotations_json(const Summary& summary, const AnnotationPage& page, Output& output);

}  // namespace stipple
