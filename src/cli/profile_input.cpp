#include "cli/profile_input.h"

#include <unistd.h>

#include "analysis/derived_events.h"
#include "analysis/wall_time.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "formats/stipple/reader.h"
#include "resolve/source_frames.h"
#include "ui/progress_line.h"

namespace stipple {
namespace {

constexpr uint64_t kDefaultServerSeconds = 20;

class ShownCount final : public SampleSink {
 public:
  ShownCount(ProgressLine& line, SampleSink& next) : line_(line), next_(next) {}

  void add(const Sample& sample) override {
    if (++rows_ % 4096 == 0) line_.show(fmt::format("Read {}", count_of(rows_, "sample")));
    next_.add(sample);
  }

 private:
  ProgressLine& line_;
  SampleSink& next_;
  uint64_t rows_ = 0;
};

}  // namespace

struct ProfileInput::Helpers {
  ProgressLine progress;
  std::unique_ptr<Debuginfod> servers;
  std::optional<ProfileCode> code;
};

void ProfileInput::declare_file(Flags& flags) {
  flags.positional("FILE", path_, fmt::format("The profile, or - for standard input (default: {})", kDefaultProfile));
  declare_file(flags, path_);
}

void ProfileInput::declare_file(Flags& flags, std::string path) {
  path_ = std::move(path);
  declare_reading(flags, options_);
  const auto limit = [this](const std::string& text) {
    server_time_limit_ = parse_seconds(text, "--debuginfod-timeout");
  };
  flags.option(
      "--debuginfod-timeout", "SECONDS", limit,
      fmt::format("How long to wait for DEBUGINFOD_URLS in all; 0 asks nobody (default: {})", kDefaultServerSeconds));
}

void ProfileInput::declare_inlines(Flags& flags, bool sink_drops_them) {
  add_inlines();
  sink_drops_inlines_ = sink_drops_them;
  flags.flag("--no-inline", no_inline_, "Leave out inlined frames, and look up no lines");
}

void ProfileInput::declare_files(Flags& flags) {
  flags.each("FILE", "", paths_,
             fmt::format("Profiles or folders to merge, or - for standard input (default: {})", kDefaultProfile));
  declare_file(flags, path_);
}

void ProfileInput::declare_filters(Flags& flags) {
  filter_.declare(flags);
  files_.declare_dates(flags);
}

void ProfileInput::read_sums(Tally& tally) {
  const FilterOptions chosen = filter_.options();
  Tally early(tally.by_thread() || chosen.by_thread(), tally.by_cpu() || !chosen.cpus.empty());
  read(&tally, chosen.by_time() ? nullptr : &early);
}

void ProfileInput::read(SampleSink* sink, Tally* early) {
  if (!paths_.empty()) path_ = paths_.front();
  if (path_.empty()) {
    path_ = kDefaultProfile;
    if (access(kDefaultProfile, F_OK) != 0) {
      throw Error("there is no {} here; name a file, or make one with 'stipple record -- COMMAND'", kDefaultProfile);
    }
  }
  const FilterOptions chosen = filter_.options();
  Totals nowhere;
  Filter filter(chosen, profile_, sink != nullptr ? *sink : nowhere);
  ProfileCode& code = *helpers().code;
  options_.servers = code.paths().servers;
  options_.archive = &code.archive;
  // Only these can have names that the profile's maker did not find.
  const bool has_more_names =
      options_.servers != nullptr || !options_.sysroot.empty() || !options_.debug_directories.empty();
  std::optional<SourceFrames> frames;
  if (adds_inlines_ && (!no_inline_ || !sink_drops_inlines_ || has_more_names)) {
    const auto progress = [this](std::string_view text) { show_progress(text); };
    frames.emplace(as_read_, code,
                   SourceFrames::Options{.inlines = !no_inline_, .names = has_more_names, .progress = progress},
                   profile_, filter);
  }
  Profile& source = frames ? as_read_ : profile_;
  SampleSink& next = frames ? static_cast<SampleSink&>(*frames) : filter;
  totals_.pass_to(early != nullptr ? *early : next);
  DerivedEvents derived(chosen.events, source, totals_);
  WallTime wall(source, totals_);
  SampleSink& unwalled = derived.empty() ? static_cast<SampleSink&>(totals_) : derived;
  ShownCount count(helpers().progress, filter_.is_wall() ? wall : unwalled);
  format_ = files_.read(paths_.empty() ? std::vector{path_} : paths_, options_, source, count);
  if (filter_.is_wall()) wall.event();
  if (early != nullptr) early->replay(next);
  show_progress("");
  if (frames) std::ranges::for_each(frames->finish(), tell_user);
  if (options_.servers != nullptr) std::ranges::for_each(options_.servers->notes(), tell_user);
  if (filter_.needs_waiting()) require_waiting(profile_);
  // Only that reader takes the numbers of events from its file.
  if (format_ == stipple_reader.name && (derived.displaced_an_event() || wall.displaced_an_event())) {
    throw Error("{} adds an event after its first samples; derive events from the file that it was made of", path_);
  }
  filter.check();
  if (filter.without_cpu() != 0) {
    tell_user(fmt::format("--cpu leaves out {} without a CPU number.", count_of(filter.without_cpu(), "sample")));
  }
  matched_ = filter.matched();
}

std::string ProfileInput::path() const { return path_.empty() ? kDefaultProfile : path_; }

ProfileInput::Helpers& ProfileInput::helpers() const {
  if (helpers_ != nullptr) return *helpers_;
  helpers_ = std::make_shared<Helpers>();
  helpers_->servers = Debuginfod::create(server_time_limit_.value_or(kDefaultServerSeconds * kSecond),
                                         [&line = helpers_->progress](std::string_view text) { line.show(text); });
  helpers_->code.emplace(ForeignPaths{options_.sysroot, options_.debug_directories, "", helpers_->servers.get()});
  return *helpers_;
}

std::shared_ptr<ProfileCode> ProfileInput::code() const {
  ProfileCode& code = *helpers().code;
  return {helpers_, &code};
}

void ProfileInput::show_progress(std::string_view text) const { helpers().progress.show(text); }

LineFinder ProfileInput::line_finder() const {
  return [this](FrameId frame) { return helpers().code->line_of(profile_, frame); };
}

}  // namespace stipple
