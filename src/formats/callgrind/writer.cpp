// The format holds pairs of caller and callee, not stacks, and its readers take a function's inclusive cost to be that
// of the calls to it. For that to be right, every stack starts at a function that stands for its thread, and a sample
// weighs only on the outermost call of a recursive function.
#include "formats/callgrind/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "formats/export_names.h"
#include "formats/function_homes.h"
#include "formats/summing_exporter.h"

namespace stipple {
namespace {

// Spells a name in full once, and by its number from then on.
class Abbreviations {
 public:
  std::string operator()(const std::string& name) {
    const uint32_t known = numbers_.size();
    const uint32_t number = numbers_(name);
    if (number < known) return fmt::format("({})", number + 1);
    const bool blank = name.find_first_not_of(' ') == std::string::npos;
    return fmt::format("({}) {}", number + 1, blank ? "???" : printable_utf8(name));
  }

 private:
  Numbering<std::string> numbers_;
};

class CallgrindExporter final : public SummingExporter {
 public:
  using SummingExporter::SummingExporter;

  std::vector<std::string> finish() override {
    weights_.for_each([&](EventId event, auto... /*rest*/) {
      if (std::ranges::count(events_, event) == 0) events_.push_back(event);
    });
    std::ranges::sort(events_);
    totals_.resize(std::max<size_t>(events_.size(), 1));
    homes_ = find_function_homes(profile_);
    function_numbers_.assign(profile_.functions().size(), kNone);
    weights_.for_each([&](auto... row) { add_stack(row...); });
    write_header();
    write_costs();
    output_.print("\ntotals: {}\n", fmt::join(totals_, " "));
    std::vector<std::string> notes = details_.notes(profile_);
    if (!events_.empty()) {
      notes.emplace_back("This format keeps callers and callees, not whole stacks. Its call counts are sample counts.");
    }
    return notes;
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // In the function's own file, unless it names another.
  using Line = std::pair<std::string_view, uint32_t>;

  const Function& home_of(FunctionId id) const { return profile_[homes_[index_of(id)]]; }

  Line line_of(const Frame& frame) const {
    const std::string& file = profile_[frame.function].source;
    if (file == home_of(frame.function).source) return {"", frame.line};
    return file.empty() || frame.line == 0 ? Line() : Line(file, frame.line);
  }

  uint32_t number_of(FunctionId id) {
    uint32_t& number = function_numbers_[index_of(id)];
    if (number != kNone) return number;
    const Function& function = home_of(id);
    const Module& module = profile_[function.module];
    // callgrind_annotate tells functions apart by file and name, so an unknown file still has to name the module.
    std::string file = function.source;
    if (file.empty() && !module.path.empty()) {
      file = module.path.starts_with('[') ? module.path : fmt::format("[{}]", module.name());
    }
    return number = functions_({module.path, file, function.name});
  }

  void add_stack(EventId event, ThreadId thread, StackId stack, Weight weight) {
    const size_t column = std::ranges::lower_bound(events_, event) - events_.begin();
    const uint64_t cost = weight.*summary_.measure(event, options_);
    const std::string name = thread_label(profile_[thread]);
    uint32_t caller = functions_({"", "", name.empty() ? "[all]" : fmt::format("[thread {}]", name)});
    Line line;
    const auto charge = [&](uint32_t callee, uint64_t amount) {
      const uint32_t site = sites_({caller, line, callee});
      site_samples_.resize(sites_.size());
      site_costs_.resize(sites_.size() * totals_.size());
      site_samples_[site] += weight.samples;
      site_costs_[site * totals_.size() + column] += amount;
    };
    ++stacks_seen_;
    list_frames(profile_, stack, options_, frames_);
    for (const FrameId frame : frames_) {
      const uint32_t callee = number_of(profile_[frame].function);
      last_stack_.resize(functions_.size());
      charge(callee, std::exchange(last_stack_[callee], stacks_seen_) == stacks_seen_ ? 0 : cost);
      caller = callee;
      line = line_of(profile_[frame]);
    }
    charge(kNone, cost);
    totals_[column] += cost;
  }

  void write_header() {
    output_.print("# callgrind format\nversion: 1\ncreator: stipple\ncmd: {}\npositions: line\n",
                  printable_utf8(profile_title(profile_)));
    std::vector<std::string> words;
    for (const EventId id : events_) {
      const Event& event = profile_[id];
      // A column's name is one word that starts with a letter.
      std::string word = event.name;
      std::ranges::replace_if(
          word, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
      if (word.empty() || std::isalpha(word.front()) == 0) word.insert(0, "event");
      while (std::ranges::count(words, word) != 0) word += '_';
      const bool samples = summary_.measure(id, options_) == &Weight::samples;
      output_.print("event: {} : {} ({})\n", word, printable_utf8(event.name),
                    samples              ? "samples"
                    : event.unit.empty() ? "events"
                                         : printable_utf8(event.unit));
      words.push_back(word);
    }
    if (words.empty()) words.emplace_back("samples");
    output_.print("events: {}\nsummary: {}\n", fmt::join(words, " "), fmt::join(totals_, " "));
  }

  void write_costs() {
    std::vector<uint32_t> order(sites_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t site) { return sites_.keys()[site]; });
    Abbreviations modules;
    Abbreviations files;
    Abbreviations names;
    uint32_t current = kNone;
    std::string_view other_file;
    for (const uint32_t site : order) {
      const auto [caller, line, callee] = sites_.keys()[site];
      if (std::exchange(current, caller) != caller) {
        const auto& [module, file, name] = functions_.keys()[caller];
        output_.print("\nob={}\nfl={}\nfn={}\n", modules(module), files(file), names(name));
        other_file = "";
      }
      // A function's sites in its own file come first, so there is no going back to it.
      if (std::exchange(other_file, line.first) != line.first) output_.print("fi={}\n", files(std::string(line.first)));
      if (callee != kNone) {
        const auto& [module, file, name] = functions_.keys()[callee];
        // Behind "calls=0" readers would take the cost for the caller's own.
        output_.print("cob={}\ncfi={}\ncfn={}\ncalls={} 0\n", modules(module), files(file), names(name),
                      std::max<uint64_t>(site_samples_[site], 1));
      }
      output_.print("{} {}\n", line.second,
                    fmt::join(std::span(site_costs_).subspan(site * totals_.size(), totals_.size()), " "));
    }
  }

  std::vector<EventId> events_;                                             // One for each column.
  std::vector<uint64_t> totals_;                                            // By column.
  Numbering<std::tuple<std::string, std::string, std::string>> functions_;  // Module, file and name.
  std::vector<uint32_t> function_numbers_;                                  // By FunctionId.
  std::vector<FunctionId> homes_;
  std::vector<uint64_t> last_stack_;  // For each function, the last stack that it was in.
  uint64_t stacks_seen_ = 0;
  // Function, line and callee, which is kNone for the line's own cost.
  Numbering<std::tuple<uint32_t, Line, uint32_t>> sites_;
  std::vector<uint64_t> site_samples_;
  std::vector<uint64_t> site_costs_;  // By site, then by column.
  std::vector<FrameId> frames_;
};

}  // namespace

const Writer callgrind_writer{"callgrind", Writer::make<CallgrindExporter>};

}  // namespace stipple
