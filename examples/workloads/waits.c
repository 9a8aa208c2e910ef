// usage: waits [SECONDS]. Truth: the main thread spends 20% of the elapsed time running in work(), and waits for 40% in
// nap(), 25% in take_lock() and 15% in read_pipe(). The thread "partner" sleeps all the while, between unlocking and
// writing.
//
// A busy machine stretches these, so the program prints each phase and each thread with its start and its end, in
// nanoseconds of CLOCK_MONOTONIC.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

enum { kRounds = 5 };

static double round_seconds;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked, wanted;
static int pipe_ends[2];

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void print_span(const char* name, long long start) { printf("%s %lld %lld\n", name, start, now()); }

static void sleep_for(double share) { usleep((useconds_t)(round_seconds * share * 1e6)); }

NOINLINE void work(void) { BURN(round_seconds * 0.2); }

NOINLINE void nap(void) {
  sleep_for(0.4);
  KEEP_FRAME();
}

NOINLINE void take_lock(void) {
  sem_wait(&locked);
  sem_post(&wanted);
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  KEEP_FRAME();
}

NOINLINE void read_pipe(void) {
  char byte;
  if (read(pipe_ends[0], &byte, 1) != 1) abort();
}

NOINLINE void* partner(void* unused) {
  pthread_setname_np(pthread_self(), "partner");
  const long long start = now();
  for (int i = 0; i < kRounds; i++) {
    pthread_mutex_lock(&lock);
    sem_post(&locked);
    sem_wait(&wanted);
    sleep_for(0.25);
    pthread_mutex_unlock(&lock);
    sleep_for(0.15);
    if (write(pipe_ends[1], "", 1) != 1) abort();
  }
  print_span("partner", start);
  return unused;
}

int main(int argc, char** argv) {
  static const char* const names[] = {"work", "nap", "take_lock", "read_pipe"};
  void (*const phases[])(void) = {work, nap, take_lock, read_pipe};
  const long long start = now();
  round_seconds = (argc > 1 ? atof(argv[1]) : 2.0) / (double)kRounds;
  pthread_t thread;
  if (pipe(pipe_ends) != 0 || sem_init(&locked, 0, 0) != 0 || sem_init(&wanted, 0, 0) != 0) abort();
  if (pthread_create(&thread, NULL, partner, NULL) != 0) abort();
  for (int i = 0; i < 4 * kRounds; i++) {
    const long long before = now();
    phases[i % 4]();
    print_span(names[i % 4], before);
  }
  pthread_join(thread, NULL);
  print_span("main", start);
  return 0;
}
