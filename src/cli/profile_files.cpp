#include "cli/profile_files.h"

#include <algorithm>
#include <filesystem>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/dates.h"
#include "formats/oprofile_tree/reader.h"
#include "formats/read_profile.h"

namespace stipple {
namespace {

void tell_of_hidden_profiles(const std::vector<std::string>& names, const std::vector<ProfileFile>& files) {
  for (const std::string& name : names) {
    const auto is_inside = [&](const ProfileFile& file) { return file.optional && file.path.starts_with(name); };
    if (std::ranges::none_of(files, is_inside) || !is_profile_directory(name)) continue;
    // A session of `stipple operf` is nothing but its .stipple files.
    if (const auto session = oprofile::find_session(name); session && !oprofile::has_sample_files(*session)) continue;
    tell_user(
        fmt::format("Only the .stipple files in {} are read; move them out to read the recording beside them.", name));
  }
}

void check_output(const std::string& output, const std::vector<ProfileFile>& files) {
  std::error_code absent;
  const std::string place = replaced_file(output);
  if (place.empty() || !std::filesystem::exists(place, absent)) return;
  for (const ProfileFile& file : files) {
    const std::string input = std::filesystem::canonical(file.path, absent);
    if (input == place + ".old") {
      throw Error("writing {0} would keep the present one as {1}, and so destroy that input; choose another name",
                  output, file.path);
    }
    if (input == place && files.size() > 1) tell_user(fmt::format("The present {} is among the inputs.", output));
  }
}

}  // namespace

void ProfileFiles::declare_dates(Flags& flags) {
  const auto into = [](uint64_t& date, const char* flag) {
    return [&date, flag](const std::string& text) { date = parse_date(text, flag, now(CLOCK_REALTIME)); };
  };
  flags.option("--since", "DATE", into(dates_.since, "--since"), "Only from then on, as in '2026-01-31 09:30' or 15m");
  flags.option("--until", "DATE", into(dates_.until, "--until"), "Only before then");
}

std::string_view ProfileFiles::read(const std::vector<std::string>& names, const ReadOptions& options, Profile& into,
                                    SampleSink& sink) {
  if (dates_.until <= dates_.since) throw UsageError("--until must be later than --since");
  const std::vector<ProfileFile> files = find_profiles(names);
  tell_of_hidden_profiles(names, files);
  check_output(output_, files);
  return merger_.emplace(into).read(files, dates_, options, sink);
}

LabelFinder ProfileFiles::label_finder() const {
  return [this](ThreadId thread) -> const Facts& { return merger_.value().labels_of(thread); };
}

}  // namespace stipple
