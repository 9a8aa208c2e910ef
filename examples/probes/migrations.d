#!/usr/bin/env -S stipple probe -s
/* How often each thread was found on another CPU than at its last sample. */
#pragma D option quiet

profile-997 /pid != 0 && self->place && self->place != cpu + 1/ { @moves[tid, execname] = count(); }
profile-997 /pid != 0/ { self->place = cpu + 1; }

END { printa("%8d %-16s %@8d moves\n", @moves); }
