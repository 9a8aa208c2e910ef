// What /proc and /sys say about CPUs and running processes. A process may end at any moment, and then has nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/raw_events.h"

namespace stipple {

// A list such as "0-3,8". Throws UsageError for anything else.
std::vector<int> parse_cpu_list(std::string_view text);
std::vector<int> online_cpus();

// In a container, all that runs outside it has the idle task's number as well.
bool is_in_first_pid_namespace();
// False if /proc is missing or is another PID namespace's, whose numbers stand for other processes.
bool is_proc_ours();
std::vector<int32_t> list_processes();
std::vector<int32_t> list_threads(int32_t pid);
// `pid`, or another of its threads if the main one has ended: /proc then shows no files and no memory under `pid`.
int32_t living_thread(int32_t pid);
// The last number in a line of /proc/TID/status, such as "Tgid:". Of user ids that is the one for files, and of process
// ids the innermost.
std::optional<uint32_t> status_number(int32_t tid, std::string_view key);
// The process that a thread belongs to.
std::optional<int32_t> process_of(int32_t tid);
// For a "process" or "thread" that the last look at /proc did not find.
[[noreturn]] void fail_to_find(std::string_view noun, int32_t id);
std::string thread_name(int32_t tid);
// Whether a thread is gone or a zombie; with `whole_process`, and no other thread of its process is left.
bool has_ended(int32_t id, bool whole_process);

// Tells `sink` of the code in a text in the form of /proc/PID/maps.
void parse_maps(int32_t pid, std::string_view maps, RawSink& sink);
// Tells `sink` of the threads and the code that a process has now.
void describe_process(int32_t pid, RawSink& sink);

}  // namespace stipple
