#!/usr/bin/env -S stipple probe -s
/* Each program's samples in its own code and in the kernel, side by side. */
#pragma D option quiet

profile-997 /arg1/ { @user[execname] = count(); }
profile-997 /arg0 && pid != 0/ { @kernel[execname] = count(); }

END {
  printf("%-16s %8s %8s\n", "COMMAND", "USER", "KERNEL");
  printa("%-16s %@8d %@8d\n", @user, @kernel);
}
