#!/usr/bin/env -S stipple probe -s
/* The threads that ran in each second, with their milliseconds on a CPU. */
#pragma D option quiet

profile-100 /pid != 0/ { @time[tid, curthread->comm] = sum(10); }

tick-1s {
  printf("second %d\n", ++second);
  printa("%8d %-16s %@5d ms\n", @time);
  trunc(@time);
}
