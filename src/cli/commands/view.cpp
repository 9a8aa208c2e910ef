#include <cstdlib>
#include <deque>

#include "base/error.h"
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/viewed_profile.h"
#include "formats/html/page.h"

namespace stipple {
namespace {

struct Request {
  std::string file;
  std::string new_file;
  std::string output;
  bool no_code = false;
  Annotator::Options code;
};

// Every flag applies to both profiles, so the arguments are parsed again for each `input`.
Request parse(Arguments arguments, ProfileInput& input, const std::string& path) {
  Request request;
  const auto syntax = [&](const std::string& name) { request.code.syntax = parse_syntax(name); };
  Flags flags("view", "Opens a profile in the browser or, given two, shows what changed from the first to the second.",
              "  stipple view\n  stipple view perf.data\n  stipple view before.stipple after.stipple\n"
              "  stipple view -o profile.html");
  flags.positional("FILE", request.file,
                   fmt::format("The profile, or - for standard input (default: {})", kDefaultProfile));
  flags.positional("NEW", request.new_file, "A later profile, to compare with FILE");
  flags.text("-o,--output", "FILE", request.output, "Write the page there, and open no browser");
  input.declare_inlines(flags);
  flags.flag("--no-code", request.no_code, "Leave out source and assembly");
  flags.each("--source-dir", "DIR", request.code.source_directories, "Where source files have moved to");
  flags.option("-M,--syntax", "att|intel", syntax, "The syntax of x86 (default: att)");
  input.declare_filters(flags);
  input.declare_file(flags, path);
  flags.parse(arguments);
  return request;
}

// One profile, or the old and the new one.
std::vector<ByteWriter> encode(Arguments arguments, const Request& request) {
  const bool comparing = !request.new_file.empty();
  if (request.file == "-" && request.new_file == "-") throw UsageError("standard input holds only one profile");
  const std::vector files = comparing ? std::vector{request.file, request.new_file} : std::vector{request.file};
  std::deque<ProfileInput> inputs;
  std::deque<ViewedProfile> viewed;
  std::vector<const Profile*> profiles;
  for (const std::string& file : files) {
    ProfileInput& input = inputs.emplace_back();
    parse(arguments, input, file);
    input.protect_from(request.output);
    if (comparing) input.drop_inlines();
    const bool with_code = !request.no_code && &file == &files.back();
    input.read(&viewed.emplace_back(input, ExportOptions{.inlined_frames = input.wants_inlines()},
                                    with_code ? std::optional(request.code) : std::nullopt));
    profiles.push_back(&input.profile());
    if (input.matched() != 0) continue;
    tell_user(
        fmt::format("{}{}", comparing ? file + ": " : "",
                    input.totals().samples() == 0 ? "This profile has no samples." : "No sample passes the filters."));
  }
  const FunctionMatch match = comparing ? match_functions(profiles) : FunctionMatch();
  std::vector<ByteWriter> encoded;
  encoded.reserve(files.size());
  for (size_t side = 0; side < files.size(); ++side) {
    encoded.push_back(
        viewed[side].finish(comparing ? html::PageData::Context{.file = files[side], .match = &match, .side = side}
                                      : html::PageData::Context{}));
  }
  return encoded;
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
  ProfileInput unread;
  const Request request = parse(arguments, unread, "");
  const std::vector<ByteWriter> profiles = encode(arguments, request);
  const std::string path = request.output.empty() ? private_page() : request.output;
  Output output = Output::create(path);
  html::write_page(profiles, output);
  output.flush();
  if (!request.output.empty()) return 0;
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
