#!/usr/bin/env -S stipple probe -s
/* How deep each program's stacks are, to find runaway recursion. */
#pragma D option quiet

profile-997 /ustackdepth/ {
  @mean[execname] = avg(ustackdepth);
  @most[execname] = max(ustackdepth);
  @frames = quantize(ustackdepth);
}

END { printa("%-16s mean %@d, most %@d\n", @mean, @most); }
