#include "capture/procfs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr int kMostCpus = 1 << 16;

std::vector<int32_t> list_numbered(const std::string& directory) {
  std::vector<int32_t> numbers;
  for (const std::string& name : list_directory(directory)) {
    if (const auto number = parse_number<int32_t>(name)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::vector<int> parse_cpu_list(std::string_view text) {
  std::vector<int> cpus;
  for (const std::string_view range : split(trim(text), ',')) {
    const size_t dash = range.find('-');
    const auto first = parse_number<int>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number<int>(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMostCpus) {
      cpus.clear();
      break;
    }
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  if (cpus.empty()) throw UsageError("'{}' is not a list of CPUs such as 0-3,8", text);
  return cpus;
}

std::vector<int> online_cpus() {
  const auto list = read_file("/sys/devices/system/cpu/online");
  if (!list) {
    const std::string_view advice = errno == ENOENT ? "; mount sysfs" : "";
    throw Error("cannot read /sys/devices/system/cpu/online: {}{}", describe_errno(), advice);
  }
  return parse_cpu_list(*list);
}

bool is_in_first_pid_namespace() {
  constexpr ino_t kFirstNamespace = 0xeffffffc;
  struct stat status {};
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kFirstNamespace;
}

bool is_proc_ours() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self", ignored) == std::to_string(getpid());
}

std::vector<int32_t> list_processes() { return list_numbered("/proc"); }

std::vector<int32_t> list_threads(int32_t pid) { return list_numbered(fmt::format("/proc/{}/task", pid)); }

int32_t living_thread(int32_t pid) {
  const auto is_living = [](int32_t tid) { return access(fmt::format("/proc/{}/root", tid).c_str(), F_OK) == 0; };
  if (is_living(pid) || errno != ENOENT) return pid;
  const std::vector<int32_t> threads = list_threads(pid);
  const auto found = std::ranges::find_if(threads, is_living);
  return found != threads.end() ? *found : pid;
}

std::optional<uint32_t> status_number(int32_t tid, std::string_view key) {
  const std::string status = read_file(fmt::format("/proc/{}/status", tid)).value_or("");
  for (std::string_view line : split(status, '\n')) {
    if (take_word(line) == key) return parse_number<uint32_t>(line.substr(line.rfind('\t') + 1));
  }
  return std::nullopt;
}

std::optional<int32_t> process_of(int32_t tid) {
  const auto pid = status_number(tid, "Tgid:");
  return pid ? std::optional(static_cast<int32_t>(*pid)) : std::nullopt;
}

void fail_to_find(std::string_view noun, int32_t id) {
  if (errno == EMFILE) throw Error("cannot look for {} {}: {}", noun, id, describe_errno());
  throw Error("no {} {} is running", noun, id);
}

std::string thread_name(int32_t tid) {
  std::string name = read_file(fmt::format("/proc/{}/comm", tid)).value_or("");
  if (!name.empty()) name.pop_back();
  return name;
}

bool has_ended(int32_t id, bool whole_process) {
  const auto status = read_file(fmt::format("/proc/{}/status", id));
  if (!status) return true;
  // A process's first thread is a zombie for as long as the others run on.
  return status->find("\nState:\tZ") != std::string::npos &&
         (!whole_process || status->find("\nThreads:\t1\n") != std::string::npos);
}

void parse_maps(int32_t pid, std::string_view maps, RawSink& sink) {
  const auto number = [](std::string_view text, int base) { return parse_number<uint64_t>(text, base).value_or(0); };
  const auto part = [](std::string_view text) { return parse_number<uint32_t>(text, 16).value_or(0); };
  for (std::string_view line : split(maps, '\n')) {
    const std::string_view range = take_word(line);
    if (take_word(line).find('x') == std::string_view::npos) continue;
    const uint64_t start = number(range.substr(0, range.find('-')), 16);
    const uint64_t end = number(range.substr(range.find('-') + 1), 16);
    const FileOffset offset(number(take_word(line), 16));
    const std::string_view device = take_word(line);
    const size_t colon = device.find(':');
    const uint64_t inode = number(take_word(line), 10);
    sink.on_map({.pid = pid,
                 .start = RuntimeAddress(start),
                 .length = end - start,
                 .offset = offset,
                 .path = line.empty() ? "//anon" : line,
                 .inode = inode,
                 .device = makedev(part(device.substr(0, colon)), part(device.substr(colon + 1)))});
  }
}

void describe_process(int32_t pid, RawSink& sink) {
  std::string maps;
  for (const int32_t tid : list_threads(pid)) {
    sink.on_name({.pid = pid, .tid = tid, .name = thread_name(tid)});
    // A main thread that has ended shows no maps, though the others run on.
    if (maps.empty()) maps = read_file(fmt::format("/proc/{}/maps", tid)).value_or("");
  }
  parse_maps(pid, maps, sink);
}

}  // namespace stipple
