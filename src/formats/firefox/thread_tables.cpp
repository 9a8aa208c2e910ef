#include "formats/firefox/thread_tables.h"

#include "formats/export_names.h"
#include "formats/firefox/columns.h"

namespace stipple::firefox {
namespace {

uint32_t category_of(ModuleKind kind) {
  return kind == ModuleKind::kUser ? 1 : kind == ModuleKind::kKernel ? 2 : kind == ModuleKind::kAnonymous ? 3 : 0;
}

template <size_t kIndex>
constexpr auto kField = [](const auto& row) { return std::get<kIndex>(row); };

}  // namespace

uint32_t ThreadTables::add(StackId stack) {
  for (; !places_.contains(stack); stack = profile_[stack].callers) pending_.push_back(stack);
  Place place = places_[stack];
  for (; !pending_.empty(); pending_.pop_back()) {
    place = places_[pending_.back()] = add_frame(place, profile_[pending_.back()].frame);
  }
  if (place.row != kNone) return static_cast<uint32_t>(place.row);
  return stacks_({kNone, frames_({functions_({strings_(kNoStackName), kNone, kNone, 0}), 0, 0})});
}

ThreadTables::Place ThreadTables::add_frame(Place callers, FrameId id) {
  const Frame& frame = profile_[id];
  const bool inlined = profile_[frame.function].inlined;
  if (inlined && !options_.inlined_frames) return callers;
  const uint32_t depth = inlined ? callers.inline_depth + 1 : 0;
  const FunctionId home = homes_[index_of(frame.function)];
  const uint32_t line = profile_[frame.function].source == profile_[home].source ? frame.line : 0;
  if (line != frame.line) dropped_a_line_ = true;
  return {stacks_({callers.row, frames_({add_function(home), line, depth})}), depth};
}

uint32_t ThreadTables::add_function(FunctionId id) {
  const auto [entry, is_new] = function_rows_.try_emplace(id);
  if (!is_new) return entry->second;
  const Function& function = profile_[id];
  const Module& module = profile_[function.module];
  return entry->second =
             functions_({strings_(function.name), module.path.empty() ? kNone : resources_(function.module),
                         function.source.empty() ? kNone : strings_(function.source), category_of(module.kind)});
}

void ThreadTables::write(Output& output) {
  const auto category = [&](const FrameRow& frame) { return std::get<3>(functions_.keys()[std::get<0>(frame)]); };
  Columns(output, "stackTable", stacks_.keys())
      .add_optional("prefix", kField<0>)
      .add("frame", kField<1>)
      .add("category", [&](const StackRow& row) { return category(frames_.keys()[row.second]); })
      .fill("subcategory", "0")
      .end();
  // The viewer's addresses count from a library's first segment, which a file offset does not reveal.
  Columns(output, "frameTable", frames_.keys())
      .add("func", kField<0>)
      .add_optional("line", [](const FrameRow& row) { return std::get<1>(row) == 0 ? kNone : std::get<1>(row); })
      .add("inlineDepth", kField<2>)
      .add("category", category)
      .fill("subcategory", "0")
      .fill("address", "-1")
      .fill("nativeSymbol", "null")
      .fill("innerWindowID", "0")
      .fill("implementation", "null")
      .fill("column", "null")
      .end();
  Columns(output, "funcTable", functions_.keys())
      .add("name", kField<0>)
      .add("resource", kField<1>)
      .add_optional("fileName", kField<2>)
      .fill("isJS", "false")
      .fill("relevantForJS", "false")
      .fill("lineNumber", "null")
      .fill("columnNumber", "null")
      .end();
  constexpr std::string_view kLibraryResource = "1";
  Columns(output, "resourceTable", resources_.keys())
      .add("lib", [&](ModuleId module) { return libraries_(module); })
      .add("name", [&](ModuleId module) { return strings_(profile_[module].name()); })
      .fill("host", "null")
      .fill("type", kLibraryResource)
      .end();
  output.write(R"("nativeSymbols":{"libIndex":[],"address":[],"name":[],"functionSize":[],"length":0},)"
               R"("stringArray":[)");
  const char* separator = "";
  for (const std::string_view text : strings_.keys()) {
    output.print("{}{}", std::exchange(separator, ","), json_string(text));
  }
  output.write("]");
}

}  // namespace stipple::firefox
