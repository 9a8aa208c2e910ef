#!/usr/bin/env -S stipple probe -s
/* The $1 hottest functions, in the kernel or not. The default is 10. */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option aggsortrev

inline int rows = $1 > 0 ? $1 : 10;

profile-997 /pid != 0/ { @hot[arg0 ? func(arg0) : ufunc(arg1)] = count(); }

END {
  trunc(@hot, rows);
  printa("%@8d %A\n", @hot);
}
