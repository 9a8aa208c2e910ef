#!/usr/bin/env -S stipple probe -s
/* The hottest user function of each second, to see a program's phases. */
#pragma D option quiet

profile-997 /arg1/ { @hot[ufunc(arg1)] = count(); }

tick-1s {
  trunc(@hot, 1);
  printf("%4d s", ++second);
  printa(" %@5d %A", @hot);
  printf("\n");
  trunc(@hot);
}
