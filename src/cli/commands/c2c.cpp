#include "cli/command.h"
#include "cli/hardware_flags.h"

namespace stipple {
namespace {

int run_c2c(Arguments arguments) {
  ProfileInput input;
  RowFlags rows;
  uint64_t line_size = 64;
  Flags flags("c2c", "Ranks the cache lines that cores take from each other, and tells false sharing from true.",
              "  stipple record --mem -- ./app && stipple c2c\n  stipple c2c --line-size 128 -n 3");
  declare_size(flags, "--line-size", line_size, 4096, "The size of a cache line");
  rows.declare(flags);
  input.declare_filters(flags);
  input.declare_file(flags);
  flags.parse(arguments);

  SharingView view(input.profile(), line_size);
  input.read(&view);
  const SharingReport report = view.finish();
  if (report.all.loads + report.all.stores == 0) {
    fail_for_lack_of(input, "a data source", "record with 'stipple record --mem' on a processor with PEBS or IBS");
  }
  Output output = Output::standard_output();
  (rows.json ? print_sharing_json : print_sharing)(rows.page(input, output), report);
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand c2c_command{"c2c", Subcommand::Group::kAnalyse, "Find contended cache lines and false sharing",
                                    run_c2c};

}  // namespace stipple
