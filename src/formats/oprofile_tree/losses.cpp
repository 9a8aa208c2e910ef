#include "formats/oprofile_tree/losses.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/guarded_files.h"
#include "base/text.h"

namespace stipple::oprofile {
namespace {

enum class Loss : uint8_t { kBufferFull, kSample, kCallers, kWords };

struct Statistic {
  Loss loss;
  std::string_view file;    // In stats/, or in one of its directories for a CPU.
  std::string_view phrase;  // In operf.log.
};

constexpr auto kStatistics = std::to_array<Statistic>({
    {Loss::kBufferFull, "lost_records_by_kernel", "reported by perf_events"},
    {Loss::kSample, "lost_invalid_domain", "not in expected range"},
    {Loss::kSample, "lost_kernel", "Nr. lost kernel samples"},
    {Loss::kSample, "lost_samplefile", "sample file open failure"},
    {Loss::kSample, "lost_no_mapping", "no permanent mapping"},
    {Loss::kSample, "lost_no_app_for_kernel_sample", "kernel samples lost due to no app"},
    {Loss::kSample, "lost_no_app_for_user_sample", "user samples lost due to no app"},
    {Loss::kSample, "lost_invalid_hypervisor_addr", "hypervisor samples dropped"},
    {Loss::kCallers, "lost_bt_no_mapping", "backtraces skipped"},
    // The daemon's sessions hold a copy of the kernel's counters.
    {Loss::kBufferFull, "sample_lost_overflow"},
    {Loss::kSample, "sample_lost_no_mm"},
    {Loss::kSample, "sample_lost_no_mapping"},
    {Loss::kSample, "sample_invalid_eip"},
    {Loss::kCallers, "bt_lost_no_mapping"},
    {Loss::kCallers, "backtrace_aborted"},
    {Loss::kWords, "event_lost_overflow"},
});

class Losses {
 public:
  uint64_t& operator[](Loss loss) { return counts_[static_cast<size_t>(loss)]; }

  void add_files(const std::string& directory) {
    for (const Statistic& statistic : kStatistics) {
      const std::string path = fmt::format("{}/{}", directory, statistic.file);
      const auto count = parse_number<int64_t>(trim(read_regular_file(path).value_or("")));
      (*this)[statistic.loss] += std::max<int64_t>(count.value_or(0), 0);
    }
  }

  // The log has a block for every run there ever was. The last is this session's only if its samples are.
  void add_log(const std::string& path, uint64_t samples) {
    const std::string log = read_regular_file(path).value_or("");
    const size_t block = log.rfind("Nr. non-backtrace samples:");
    if (block == std::string::npos) return;
    const auto number_in = [](std::string_view line) {
      return parse_number<uint64_t>(trim(line.substr(line.rfind(':') + 1))).value_or(0);
    };
    const std::vector<std::string_view> lines = split(std::string_view(log).substr(block), '\n');
    if (number_in(lines.front()) != samples) return;
    for (const std::string_view line : lines) {
      for (const Statistic& statistic : kStatistics) {
        if (statistic.phrase.empty() || line.find(statistic.phrase) == std::string_view::npos) continue;
        (*this)[statistic.loss] += number_in(line);
      }
    }
  }

 private:
  std::array<uint64_t, 4> counts_{};
};

}  // namespace

void read_losses(const std::string& session, uint64_t samples, Quality& quality) {
  Losses losses;
  const std::string stats = session + "/stats";
  const std::vector<std::string> names = list_directory(stats);
  if (names.empty()) losses.add_log(session + "/../operf.log", samples);
  losses.add_files(stats);
  for (const std::string& name : names) {
    if (name.starts_with("cpu")) losses.add_files(fmt::format("{}/{}", stats, name));
  }
  quality[Counter::kLostRingFull] += losses[Loss::kBufferFull];
  quality[Counter::kLostByProducer] += losses[Loss::kSample];
  if (const uint64_t count = losses[Loss::kCallers]) {
    quality.note(fmt::format("OProfile dropped callers {}, so some stacks end early.", count_of(count, "time")));
  }
  if (const uint64_t count = losses[Loss::kWords]) {
    // A sample is two words, but some of these were switches.
    quality[Counter::kLostRingFull] += count / 2;
    quality.note(fmt::format("The kernel dropped {}, which count as half as many samples.", count_of(count, "word")));
  }
  for (const std::string& event : list_directory(stats + "/throttled")) {
    ++quality[Counter::kThrottled];
    quality.note(fmt::format("The kernel throttled {}; OProfile does not say how often.", event));
  }
}

}  // namespace stipple::oprofile
