#!/usr/bin/env -S stipple probe -s
/* The five most common kernel stacks of busy CPUs, with the program that each was working for. */
profile-997 /arg0 && pid != 0/ { @[execname, stack()] = count(); }

END { trunc(@, 5); }
