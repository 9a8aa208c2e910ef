#include <cstdlib>

#include "base/error.h"
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "formats/html/page.h"
#include "formats/html/page_data.h"

namespace stipple {
namespace {

struct Request {
  ProfileInput input;
  std::string other_file;
  std::string output;
  bool no_inline = false;
};

// Every flag applies to both profiles, so the arguments are parsed once for each, with its file as the input's own.
void parse(Arguments arguments, bool for_second, Request& request) {
  Flags flags("view", "Opens a profile in the browser or, given two, shows what changed from the first to the second.",
              "  stipple view\n  stipple view perf.data\n  stipple view before.stipple after.stipple\n"
              "  stipple view -o profile.html");
  flags.text("-o,--output", "FILE", request.output, "Write the page there, and open no browser");
  flags.flag("--no-inline", request.no_inline, "Leave out inlined frames");
  if (for_second) flags.positional("OLD", request.other_file, "");
  request.input.declare_file(flags);
  if (!for_second) flags.positional("NEW", request.other_file, "A later profile, to compare with FILE");
  request.input.declare_filters(flags);
  flags.parse(arguments);
}

ByteWriter encode(Request& request, std::string_view file) {
  html::PageData data(request.input.profile(), {.inlined_frames = !request.no_inline});
  request.input.read(&data);
  const uint64_t recorded = request.input.totals().samples();
  if (data.samples() == 0) {
    tell_user(fmt::format("{}{}{}", file, file.empty() ? "" : ": ",
                          recorded == 0 ? "This profile has no samples." : "No sample passes the filters."));
  }
  return data.finish(file, recorded);
}

// In a new folder that only its owner can enter.
std::string private_page() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string folder = fmt::format("{}/stipple-view-XXXXXX", parent);
  if (mkdtemp(folder.data()) == nullptr) throw Error("cannot make a folder in {}: {}", parent, describe_errno());
  return folder + "/profile.html";
}

int run_view(Arguments arguments) {
  Request first;
  parse(arguments, false, first);
  std::vector<ByteWriter> profiles;
  if (first.other_file.empty()) {
    profiles.push_back(encode(first, ""));
  } else {
    Request second;
    parse(arguments, true, second);
    if (first.other_file == "-" && second.other_file == "-") throw UsageError("standard input holds only one profile");
    profiles.push_back(encode(first, second.other_file));
    profiles.push_back(encode(second, first.other_file));
  }

  const std::string path = first.output.empty() ? private_page() : first.output;
  Output output = Output::create(path);
  html::write_page(profiles, output);
  output.flush();
  if (!first.output.empty()) return 0;
  if (has_browser()) {
    open_in_browser(path);
    tell_user(fmt::format("Opened {}", path));
  } else {
    tell_user(fmt::format("There is no desktop here. The page is {}; it works in a browser on any machine.", path));
  }
  return 0;
}

}  // namespace

extern const Subcommand view_command{"view", Subcommand::Group::kAnalyse, "Open a profile, or two, in the browser",
                                     run_view};

}  // namespace stipple
