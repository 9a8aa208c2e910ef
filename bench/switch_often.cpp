// usage: switch_often ROUNDS. Two processes on one CPU pass a byte back and forth, and so switch twice a round.
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>

int main(int count, char** words) {
  std::array<int, 2> there{};
  std::array<int, 2> back{};
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  if (count != 2 || sched_setaffinity(0, sizeof one, &one) != 0) return 2;
  if (pipe(there.data()) != 0 || pipe(back.data()) != 0) return 1;
  const bool answers = fork() == 0;
  char byte = 0;
  for (long round = std::stol(words[1]); round > 0; --round) {
    const bool passed = answers ? read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1
                                : write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;
    if (!passed) return 1;
  }
  if (!answers) wait(nullptr);
  return 0;
}
