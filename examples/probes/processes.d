#!/usr/bin/env -S stipple probe -s
/* Which processes use the CPUs. */
#pragma D option quiet

profile-997 /pid != 0/ { @samples[pid, execname] = count(); }

END {
  printf("%8s %-16s %8s\n", "PID", "COMMAND", "SAMPLES");
  printa("%8d %-16s %@8d\n", @samples);
}
