"""The emulated machine bears what the other tests ask of it."""

from guest_case import GuestCase
from machine import Machine


class Emulator(GuestCase):
    machine = Machine(kernel="linux-image-6.12-cloud")

    def test_one_cpu_patches_the_scheduler_while_the_other_runs_it(self) -> None:
        self.assertEqual(self.output("""
            taskset -c 1 sh -c 'while :; do usleep 1; done' &
            taskset -c 1 sh -c 'yes | cat >/dev/null' &
            taskset -c 0 sh -c 'for i in $(seq 600); do echo $((i % 2)) >/proc/sys/kernel/sched_schedstats; done'
            cat /proc/sys/kernel/sched_schedstats"""), "0\n")
