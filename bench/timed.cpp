// usage: timed FILE COMMAND...
// Runs a job under a profiler, and writes the job's CPU seconds to FILE, so that the profiler's own can be told apart.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <initializer_list>

namespace {

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

int main(int count, char** words) {
  pid_t job = 0;
  int status = 0;
  if (count < 3 || posix_spawnp(&job, words[2], nullptr, nullptr, words + 2, environ) != 0) return 127;
  waitpid(job, &status, 0);
  FILE* file = std::fopen(words[1], "w");
  if (file == nullptr) return 1;
  double total = 0;
  for (const int who : {RUSAGE_CHILDREN, RUSAGE_SELF}) {
    rusage usage{};
    getrusage(who, &usage);
    total += seconds(usage.ru_utime) + seconds(usage.ru_stime);
  }
  std::fprintf(file, "%f\n", total);
  return std::fclose(file) == 0 && status == 0 ? 0 : 1;
}
