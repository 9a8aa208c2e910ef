#!/usr/bin/env -S stipple probe -s
/* How idle each CPU is, in percent. It needs whole CPUs: run it as root, or over a recording made with -a. */
#pragma D option quiet
#pragma D option aggsortkey

profile-100 { @idle[cpu] = avg(pid == 0 ? 100 : 0); }

END { printa("CPU %d is %@d%% idle\n", @idle); }
