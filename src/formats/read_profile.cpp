#include "formats/read_profile.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/limits.h"
#include "formats/catalog.h"
#include "formats/gzip.h"

namespace stipple {
namespace {

// Gives a profile that states no start that of its first sample with a time. Behind a filter, that sample may be gone.
class StartFinder final : public SampleSink {
 public:
  StartFinder(Origin& origin, SampleSink& next) : origin_(origin), next_(next) {}

  void add(const Sample& sample) override {
    if (first_time_ == 0) first_time_ = sample.time;
    // A .stipple file may state its origin anew between samples.
    if (origin_.start_time == 0) origin_.start_time = first_time_;
    next_.add(sample);
  }

 private:
  Origin& origin_;
  SampleSink& next_;
  uint64_t first_time_ = 0;
};

template <class Recognises, class Read>
std::string_view read_with_first_match(const std::string& name, Recognises recognises, Read read) {
  std::vector<const Reader*> readers(all_readers().begin(), all_readers().end());
  std::ranges::stable_sort(readers, {}, &Reader::evidence);
  const auto found = std::ranges::find_if(readers, recognises);
  if (found == readers.end()) throw Error("{} is not a profile in any format that Stipple reads", name);
  try {
    read(**found);
  } catch (const FormatError& error) {
    throw Error("cannot read {} as {}: {}", name, (*found)->name, error.what());
  } catch (const LimitError& error) {
    throw Error("cannot read {} as {}: {}", name, (*found)->name, error.what());
  }
  return (*found)->name;
}

bool recognises_directory(const Reader* reader, const std::string& path) {
  return reader->recognises_directory != nullptr && reader->recognises_directory(path);
}

}  // namespace

bool is_profile_directory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) &&
         std::ranges::any_of(all_readers(), [&](const Reader* reader) { return recognises_directory(reader, path); });
}

std::string_view read_profile(const std::string& path, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  StartFinder finder(profile.origin, sink);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    if (!is_profile_directory(path)) {
      throw Error("{} holds no recordings; a folder stands for the .stipple files below it", path);
    }
    return read_with_first_match(
        path, [&](const Reader* reader) { return recognises_directory(reader, path); },
        [&](const Reader& reader) { reader.read_directory(path, options, profile, finder); });
  }
  Input input = Input::open(path);
  // A pprof file is gzipped by itself, and people gzip it again.
  for (int layer = 0; layer < 2 && is_gzipped(input); ++layer) input = gunzip(input, profile.quality);
  if (input.size() == 0) throw Error("{} is empty", input.name());
  return read_with_first_match(
      input.name(),
      [&](const Reader* reader) { return reader->recognises && reader->recognises(input.peek(Reader::kHeadSize)); },
      [&](const Reader& reader) { reader.read(input, options, profile, finder); });
}

}  // namespace stipple
