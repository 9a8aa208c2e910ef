// usage: jit map|dump|none [SECONDS]. A runtime in miniature, for x86-64.
// Truth: use_first() runs the generated function "first", and then use_second() runs "second" at the same address.
// Each spends some time in itself and some in native().
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

// push %rbp; mov %rsp, %rbp; mov $200000, %ecx; 1: dec %ecx; jnz 1b; call *%rdi; pop %rbp; ret
static const char kCode[] = "\x55\x48\x89\xe5\xb9\x40\x0d\x03\x00\xff\xc9\x75\xfc\xff\xd7\x5d\xc3";
static double seconds = 0.1;
static char* code;
static int map = -1;
static int dump = -1;

static uint64_t monotonic(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void put(const void* bytes, size_t size) {
  if (write(dump, bytes, size) < 0) abort();
}

static void generate(const char* name) {
  memcpy(code, kCode, sizeof kCode);
  if (map >= 0) dprintf(map, "%lx %zx %s\n", (uintptr_t)code, sizeof kCode, name);
  if (dump < 0) return;
  const uint64_t size = 56 + strlen(name) + 1 + sizeof kCode;
  const uint64_t record[] = {size << 32, monotonic(), 0, (uintptr_t)code, (uintptr_t)code, sizeof kCode, 0};
  put(record, sizeof record);
  put(name, strlen(name) + 1);
  put(kCode, sizeof kCode);
}

NOINLINE void native(void) {
  for (volatile int i = 0; i < 100000; ++i) {
  }
}

#define USE(name)                                                                \
  NOINLINE void use_##name(void) {                                               \
    generate(#name);                                                             \
    for (const double end = thread_seconds() + seconds; thread_seconds() < end;) \
      ((void (*)(void (*)(void)))code)(native);                                  \
  }
USE(first)
USE(second)

int main(int argc, char** argv) {
  char path[64];
  if (argc < 2) return 2;
  if (argc > 2) seconds = atof(argv[2]);
  if (strcmp(argv[1], "map") == 0) {
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    map = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
  } else if (strcmp(argv[1], "dump") == 0) {
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
    put(header, sizeof header);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED) abort();
  }
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  use_first();
  use_second();
  return 0;
}
