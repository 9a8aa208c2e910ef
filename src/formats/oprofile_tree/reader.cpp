#include "formats/oprofile_tree/reader.h"

#include <absl/container/flat_hash_map.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/oprofile_tree/call_arcs.h"
#include "formats/oprofile_tree/losses.h"
#include "formats/oprofile_tree/sample_file.h"
#include "formats/oprofile_tree/tree_images.h"
#include "formats/read_profile.h"

namespace stipple {
namespace oprofile {
namespace {

namespace fs = std::filesystem;

struct TreeFile {
  std::string path;  // From the session's directory.
  SamplePath name;
};

class TreeReader {
 public:
  TreeReader(const std::string& session, const ReadOptions& options, Profile& profile)
      : session_(session), profile_(profile), code_(options, profile), images_(session, code_) {}

  void read_stacks(SampleSink& sink) {
    read([&](const Context& context, const std::vector<Entry>& entries) { add_stacks(context, entries, sink); });
  }

  void read_counts(const std::function<void(const TreeCount&)>& visit) {
    read([&](const Context& context, const std::vector<Entry>& entries) {
      for (const Entry& entry : entries) visit(count_of_entry(context, entry));
    });
  }

 private:
  struct Place {
    TreeImage* image;
    uint64_t key;
  };
  struct Entry {
    CallArcs::Place place;
    std::optional<CallArcs::Place> caller;
    uint64_t count;
  };

  template <class Use>
  void read(Use use) {
    list_files("");
    for (const auto& [context, files] : contexts_) unit_masks_[context.event].insert(context.unit_mask);
    for (auto& [context, files] : contexts_) use(context, read_context(files));
    if (samples_ == 0) throw FormatError("{}", first_damage_.empty() ? "it holds no samples" : first_damage_);
    profile_.origin.facts["producer"] = "OProfile";
    read_losses(session_, samples_, profile_.quality);
  }

  void list_files(const std::string& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(session_ + "/" + folder, error), end; entry != end; entry.increment(error)) {
      const std::string path = folder + entry->path().filename().string();
      if (!path.starts_with('{') || path.ends_with(".jo")) continue;
      if (std::error_code ignored; fs::is_directory(entry->symlink_status(ignored))) {
        list_files(path + "/");
      } else if (const auto name = SamplePath::parse(path); name && entry->is_regular_file(ignored)) {
        contexts_[name->context].push_back({path, *name});
      } else {
        profile_.quality.note(fmt::format("Passed over {}, which is no sample file.", path));
      }
    }
    if (error) note_damage(folder, 0, error.message());
  }

  void note_damage(const std::string& path, uint64_t offset, std::string_view cause) {
    const std::string text = fmt::format("{} is incomplete or damaged at offset {}: {}", path, offset, cause);
    if (first_damage_.empty()) first_damage_ = text;
    ++profile_.quality[Counter::kDamagedParts];
    profile_.quality.note(text + ". All before that, and all other files, were read.");
  }

  CallArcs::Place place_of(TreeImage& image, uint64_t key) {
    const auto [entry, is_new] = place_numbers_.try_emplace({&image, key}, places_.size());
    if (is_new) places_.push_back({&image, key});
    return entry->second;
  }

  // Arcs have only the low half of a key. That matters where keys are addresses, which then share their high half.
  CallArcs::Place place_of_half(TreeImage& image, uint64_t half) {
    return place_of(image, image.high_half | (half & UINT32_MAX));
  }

  void read_file(const TreeFile& entry, std::vector<Entry>& entries) {
    std::optional<SampleFile> file;
    try {
      file.emplace(session_ + "/" + entry.path);
      TreeImage& image = images_.find(entry.name.image, file->is_kernel());
      TreeImage* callee = entry.name.callee ? &images_.find(*entry.name.callee, file->callee_is_kernel()) : nullptr;
      image.modified = file->modified();
      if (file->cpu_speed() > 0) profile_.origin.facts["cpu MHz"] = fmt::format("{:g}", file->cpu_speed());
      while (const auto node = file->next()) {
        if (callee != nullptr) {
          const CallArcs::Place caller = place_of_half(image, node->key >> 32);
          entries.push_back({place_of_half(*callee, node->key), caller, node->count});
        } else {
          image.high_half = std::max(image.high_half, node->key >> 32 << 32);
          entries.push_back({place_of(image, node->key), std::nullopt, node->count});
          samples_ += node->count;
        }
      }
    } catch (const Error& error) {
      note_damage(entry.path, file ? file->position() : 0, error.what());
    }
  }

  EventId event_of(const Context& context) {
    const bool is_ambiguous = unit_masks_[context.event].size() > 1;
    const std::string name = is_ambiguous ? fmt::format("{}:{:#x}", context.event, context.unit_mask) : context.event;
    const auto [entry, is_new] = events_.try_emplace(name);
    if (is_new) entry->second = profile_.append(Event{name});
    return entry->second;
  }

  StackId stack_of(std::span<const CallArcs::Place> places, uint64_t samples, bool is_cut) {
    frames_.clear();
    for (size_t i = 0; i < places.size(); ++i) {
      const auto& [image, key] = places_[places[i]];
      // Where a stack leaves the kernel, the address is that of the interrupted instruction.
      const bool is_caller = i > 0 && places_[places[i - 1]].image->is_kernel == image->is_kernel;
      frames_.push_back(images_.frame(*image, key, is_caller));
    }
    if (is_cut) frames_.push_back(profile_.intern(Marker::kTruncated));
    return code_.stack(frames_, samples);
  }

  std::vector<Entry> read_context(std::vector<TreeFile>& files) {
    // Samples come before arcs, since only they have whole keys.
    std::ranges::sort(files, {}, [](const TreeFile& file) {
      return std::pair(file.name.callee.has_value(), std::string_view(file.path));
    });
    places_.clear();
    place_numbers_.clear();
    std::vector<Entry> entries;
    for (const TreeFile& file : files) read_file(file, entries);
    return entries;
  }

  TreeCount count_of_entry(const Context& context, const Entry& entry) {
    const auto& [image, key] = places_[entry.place];
    TreeCount count{context, {&image->name, images_.frame(*image, key, false)}, std::nullopt, entry.count};
    if (!entry.caller) {
      code_.stack({&count.place.frame, 1}, entry.count);
      return count;
    }
    const Place& caller = places_[*entry.caller];
    const bool is_return = caller.image->is_kernel == image->is_kernel;
    count.caller = {&caller.image->name, images_.frame(*caller.image, caller.key, is_return)};
    return count;
  }

  void add_stacks(const Context& context, const std::vector<Entry>& entries, SampleSink& sink) {
    CallArcs arcs;
    for (const Entry& entry : entries) {
      if (entry.caller) {
        arcs.add_arc(*entry.caller, entry.place, entry.count);
      } else {
        arcs.add_samples(entry.place, entry.count);
      }
    }
    const bool has_arcs = !entries.empty() && entries.back().caller.has_value();
    const std::string name(file_name(context.program));
    const ThreadId thread = profile_.intern(Thread{context.pid, context.tid, name, name});
    const EventId event = event_of(context);
    Quality& quality = profile_.quality;
    arcs.for_each_stack([&](std::span<const CallArcs::Place> places, uint64_t samples, bool is_whole) {
      if (has_arcs) quality[Counter::kUnwoundStacks] += samples;
      if (!is_whole) quality[Counter::kCutByProducer] += samples;
      sink.add({.period = samples * std::max<uint64_t>(context.period, 1),
                .count = samples,
                .stack = stack_of(places, samples, !is_whole),
                .thread = thread,
                .event = event,
                .cpu = context.cpu});
    });
    if (has_arcs) quality.note("OProfile keeps calls, not stacks, so each stack goes only as far as the calls prove.");
  }

  std::string session_;
  Profile& profile_;
  CodeImages code_;
  TreeImages images_;
  std::map<Context, std::vector<TreeFile>> contexts_;
  std::map<std::string, std::set<uint64_t>> unit_masks_;
  std::map<std::string, EventId> events_;
  std::vector<Place> places_;
  absl::flat_hash_map<std::pair<const TreeImage*, uint64_t>, CallArcs::Place> place_numbers_;
  std::vector<FrameId> frames_;
  uint64_t samples_ = 0;
  std::string first_damage_;
};

void refuse_single_file(Input& /*input*/, const ReadOptions& /*options*/, Profile& /*profile*/, SampleSink& /*sink*/) {
  throw FormatError("it is one file of a tree, whose paths say what the files hold; name the oprofile_data directory");
}

bool recognises_directory(const std::string& path) { return find_session(path).has_value(); }

void read_directory(const std::string& path, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  const std::string session = find_session(path).value_or(path);
  const std::vector<std::string> recordings = recordings_in(session);
  if (recordings.empty()) return TreeReader(session, options, profile).read_stacks(sink);
  if (list_directory(session).size() > 1) {
    throw FormatError("it holds several runs; name one, such as {}/{}", session, recordings.back());
  }
  const std::string recording = session + "/" + recordings.front();
  if (std::error_code ignored; !fs::is_regular_file(recording, ignored))
    throw FormatError("{} is no regular file", recording);
  read_profile(recording, options, profile, sink);
}

}  // namespace

void read_counts(const std::string& session, const ReadOptions& options, Profile& profile,
                 const std::function<void(const TreeCount&)>& visit) {
  TreeReader(session, options, profile).read_counts(visit);
}

std::vector<std::string> recordings_in(const std::string& session) {
  std::vector<std::string> names = list_directory(session);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".stipple"); });
  std::ranges::sort(names);
  return names;
}

bool has_sample_files(const std::string& session) {
  return std::ranges::any_of(list_directory(session), [](const std::string& name) { return name.starts_with('{'); });
}

std::optional<std::string> find_session(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path + "/{root}", ignored) || fs::is_directory(path + "/{kern}", ignored)) return path;
  if (path.ends_with("/samples/previous") || path.ends_with("/samples/current")) return path;
  for (const char* below : {"/samples/current", "/oprofile_data/samples/current"}) {
    if (fs::is_directory(path + below, ignored)) return path + below;
  }
  const bool is_samples = fs::is_directory(path + "/current/{root}", ignored);
  return is_samples ? std::optional(path + "/current") : std::nullopt;
}

bool holds_sessions(const std::string& folder) {
  const std::string current = folder + "/current";
  std::error_code ignored;
  if (!fs::is_directory(current, ignored)) return false;
  const fs::path place = fs::canonical(folder, ignored);
  if (place.filename() != "samples") return false;
  if (has_sample_files(current)) return true;
  // People give these two names to folders of their own, too.
  const auto is_run = [](const std::string& name) { return fnmatch("run[1-9]*", name.c_str(), 0) == 0; };
  const std::vector<std::string> runs = recordings_in(current);
  return std::ranges::all_of(runs, is_run) && (place.parent_path().filename() == "oprofile_data" ||
                                               (!runs.empty() && fs::is_directory(place / "previous", ignored)));
}

}  // namespace oprofile

const Reader oprofile_tree_reader{.name = "oprofile",
                                  .evidence = Reader::Evidence::kStructure,
                                  .recognises = oprofile::SampleFile::recognises,
                                  .read = oprofile::refuse_single_file,
                                  .recognises_directory = oprofile::recognises_directory,
                                  .read_directory = oprofile::read_directory};

}  // namespace stipple
