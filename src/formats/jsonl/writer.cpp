#include "formats/jsonl/writer.h"

#include "formats/export_names.h"
#include "formats/sample_table.h"

namespace stipple {
namespace {

constexpr TableSyntax kSyntax{.has_header = false,
                              .unknown = "null",
                              .text = json_string,
                              .frame = json_string,
                              .stack_start = "[",
                              .stack_separator = ',',
                              .stack_end = "]"};

}  // namespace

const Writer jsonl_writer{"jsonl", [](const Profile& profile, const ExportOptions& options, Output& output) {
                            return make_table_exporter(kSyntax, profile, options, output);
                          }};

}  // namespace stipple
