#!/usr/bin/env -S stipple probe -s
/* The CPUs that each program ran on. */
#pragma D option quiet

profile-997 /pid != 0/ { @[execname] = lquantize(cpu, 0, 1024, 1); }
