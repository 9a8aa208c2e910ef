#!/usr/bin/env -S stipple probe -s
/* Each library's share of the user time, in percent. */
#pragma D option quiet

profile-997 /arg1/ {
  @share[umod(arg1)] = sum(100);
  samples++;
}

END /samples/ {
  normalize(@share, samples);
  printa("%@3d%% %A\n", @share);
}
