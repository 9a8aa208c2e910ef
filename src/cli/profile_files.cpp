#include "cli/profile_files.h"

#include "base/clock.h"
#include "base/error.h"
#include "cli/dates.h"
#include "formats/read_profile.h"

namespace stipple {

void ProfileFiles::declare_dates(Flags& flags) {
  const auto into = [](uint64_t& date, const char* flag) {
    return [&date, flag](const std::string& text) { date = parse_date(text, flag, now(CLOCK_REALTIME)); };
  };
  flags.option("--since", "DATE", into(dates_.since, "--since"), "Only from then on, as in '2026-01-31 09:30' or 15m");
  flags.option("--until", "DATE", into(dates_.until, "--until"), "Only before then");
}

std::string_view ProfileFiles::read(const std::vector<std::string>& names, ReadOptions options, Profile& into,
                                    SampleSink& sink) {
  if (dates_.until <= dates_.since) throw UsageError("--until must be later than --since");
  const std::vector<ProfileFile> files = find_profiles(names);
  if (files.size() == 1 && dates_.is_all()) return read_profile(files.front().path, options, into, sink);
  options.archive = nullptr;  // Archived code goes by one file's numbers for its modules.
  return merger_.emplace(into).read(files, dates_, options, sink);
}

LabelFinder ProfileFiles::label_finder() const {
  return
      [this](ThreadId thread) -> const Facts& { return merger_ ? merger_->labels_of(thread) : profile_.origin.facts; };
}

}  // namespace stipple
