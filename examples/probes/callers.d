#!/usr/bin/env -S stipple probe -s
/* Who calls the user function whose name contains $1. */
#pragma D option quiet

profile-997 /arg1 && index(ufunc(arg1), $$1) >= 0/ { @[ufunc(ucaller), ufunc(arg1)] = count(); }

END { printa("%@8d %A -> %A\n", @); }
