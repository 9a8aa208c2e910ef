#include "resolve/process_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

std::string proc_of(int32_t tid) { return fmt::format("/proc/{}", tid); }

bool is_in_reach(const std::string& proc) { return access((proc + "/root/").c_str(), F_OK) == 0; }

std::optional<uint64_t> start_date(const std::string& proc) {
  constexpr size_t kStartField = 19;  // Counted from behind the name.
  const std::string text = read_file(proc + "/stat").value_or("");
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  const auto ticks = fields.size() > kStartField ? parse_number<uint64_t>(fields[kStartField]) : std::nullopt;
  if (!ticks) return std::nullopt;
  return now(CLOCK_REALTIME) - now(CLOCK_BOOTTIME) + *ticks * (kSecond / sysconf(_SC_CLK_TCK));
}

}  // namespace

ProcessFiles::ProcessFiles(int32_t pid, uint64_t earliest_start, Quality& quality)
    : ProcessFiles(pid, living_thread(pid), earliest_start, quality) {}

ProcessFiles::ProcessFiles(int32_t pid, int32_t tid, uint64_t earliest_start, Quality& quality)
    : pid_(pid),
      quality_(quality),
      in_reach_(is_in_reach(proc_of(tid))),
      temporary_(::open(in_reach_ ? (proc_of(tid) + "/root/tmp").c_str() : "/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC)),
      memory_(::open((proc_of(tid) + "/mem").c_str(), O_RDONLY | O_CLOEXEC)),
      own_pid_(in_reach_ ? static_cast<int32_t>(status_number(tid, "NStgid:").value_or(pid)) : pid),
      user_(status_number(tid, "Uid:").value_or(geteuid())),
      start_date_(start_date(proc_of(pid)).value_or(earliest_start)) {}

Descriptor ProcessFiles::open_perf_map() const {
  return open_at(temporary_.get(), fmt::format("perf-{}.map", own_pid_));
}

Descriptor ProcessFiles::open(const std::string& path) const {
  const std::string proc = proc_of(living_thread(pid_));
  return open_at(AT_FDCWD, is_in_reach(proc) ? proc + "/root" + path : path);
}

Descriptor ProcessFiles::open_at(int directory, const std::string& path) const {
  // A file's time comes from a clock that lags by up to a tick.
  constexpr uint64_t kLongestTick = 10 * kMillisecond;
  // This opens nothing yet, so that the name cannot lead to a device or a pipe, or be changed after the checks.
  const Descriptor place(openat(directory, path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!place || fstat(place.get(), &status) != 0) return Descriptor();
  // An earlier process with the same id left it.
  if (to_nanoseconds(status.st_mtim) + kLongestTick < start_date_) return Descriptor();
  // A server may give up root before or after it makes the file.
  if (!S_ISREG(status.st_mode) ||
      (status.st_uid != user_ && status.st_uid != status_number(living_thread(pid_), "Uid:"))) {
    quality_.note("A perf map or jitdump was ignored, as it is not a plain file that belongs to its process's user.");
    return Descriptor();
  }
  return Descriptor(::open(place.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace stipple
