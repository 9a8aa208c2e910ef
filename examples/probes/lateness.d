#!/usr/bin/env -S stipple probe -s
/* How late each CPU's timer interrupts are, in microseconds: interrupts were off, or a hypervisor held the CPU.
   It needs a live run on whole CPUs. */
#pragma D option quiet
#pragma D option aggsortkey

profile-100 /pid != 0/ { @late[cpu] = quantize(arg2 / 1000); }
