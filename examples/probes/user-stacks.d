#!/usr/bin/env -S stipple probe -s
/* Whole user stacks, for FlameGraph's stackcollapse.pl. */
profile-997 /arg1/ { @[ustack()] = count(); }
