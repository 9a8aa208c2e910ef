#include "base/error.h"
#include "cli/command.h"
#include "cli/compat/opreport_output.h"

namespace stipple {
namespace {

void declare(Flags& flags, compat::OpreportOptions& options) {
  flags.flag("-l,--symbols", options.symbols, "List symbols, not programs and their images");
  flags.flag("-d,--details", options.details, "Add each sampled address");
  flags.flag("-c,--callgraph", options.calls, "Add each symbol's callers and callees");
  flags.flag("-g,--debug-info", options.lines, "Add source files and lines");
  flags.flag("-a,--accumulated", options.accumulated, "Add running totals");
  flags.flag("-w,--show-address", options.addresses, "Add each symbol's address");
  flags.list("-s,--sort", "KEY", options.sort_keys, "By vma, sample, symbol, debug, image or app-name");
  flags.flag("-r,--reverse-sort", options.reversed, "The other way round");
  flags.flag("-f,--long-filenames", options.long_names, "Print whole paths");
  flags.flag("-n,--no-header", options.no_header, "Print only rows");
  flags.flag("-%,--global-percent", options.global_percent, "Make every share one of all samples");
  flags.flag("-X,--xml", options.xml, "Print XML");
  flags.exclude("-c", "-d");
  for (const char* for_text : {"-a", "-%", "-n"}) flags.exclude("-X", for_text);
}

int run_opreport(Arguments arguments) {
  compat::OpreportOptions options;
  compat::OprofileInput input;
  std::string path = "-";
  Flags flags("opreport", "Takes opreport's flags, and reports on a session of OProfile's or of 'stipple operf'.",
              "  stipple opreport -l -t 1\n  stipple opreport -c ./server\n"
              "  stipple opreport -l { session:previous } { }");
  declare(flags, options);
  flags.text("-o,--output-file", "FILE", path, "Write here");
  input.parse(flags, arguments);
  options.addresses = options.addresses || options.details;
  options.symbols = options.symbols || options.details || options.calls || options.xml;
  if (!options.symbols && (options.addresses || options.lines || options.accumulated || !options.sort_keys.empty())) {
    throw UsageError("--show-address, --debug-info, --accumulated and --sort need --symbols");
  }
  if (input.is_difference() && (!options.symbols || options.details || options.calls || options.xml)) {
    throw UsageError("a difference needs --symbols, and cannot have --details, --callgraph or --xml");
  }

  compat::OprofileInput second = input.second();
  input.read_rows(options.calls);
  if (input.is_difference()) second.read_rows(false);
  Output output = Output::create(path);
  if (!options.no_header && !options.xml) {
    for (const std::string& line : input.header()) output.print("{}\n", line);
  }
  if (input.is_difference()) {
    print_difference(input, second, options, output);
  } else {
    (options.xml       ? compat::print_xml
     : options.symbols ? compat::print_symbols
                       : compat::print_images)(input, options, output);
  }
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand opreport_command{"opreport", Subcommand::Group::kOlderTool,
                                         "OProfile's command line for 'report'", run_opreport};

}  // namespace stipple
