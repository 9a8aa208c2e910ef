"""Timer probes on whole CPUs: their rate, their lateness, and what becomes of the firings that a CPU misses."""

import re
import signal
import time

from guest_case import GuestCase, having
from machine import Machine

PERIOD = 10_000_000
PER_CPU = """'profile-100 { @[cpu] = count(); } tick-5s { printa("%d %@d\\n", @); exit(0); }'"""


class ProbeCase(GuestCase):
    def keep_busy(self, cpu: int) -> None:
        pid = int(self.output(f"taskset -c {cpu} shares 1000 & echo $!"))
        self.addCleanup(self.output, f"kill {pid}")

    def numbers(self, script: str) -> list[list[int]]:
        return [[int(word) for word in line.split()] for line in self.output(script).splitlines() if line]

    def drops(self, messages: str) -> int:
        return sum(int(number.replace(",", "")) for number in re.findall(r"([\d,]+) drops? as", messages))


class ProbesOnASteadyClock(ProbeCase):
    machine = Machine(steady=True)

    def test_an_idle_cpu_fires_at_the_rate(self) -> None:
        ((_, firings),) = self.numbers(f"stipple probe -qn {PER_CPU}")
        self.assertAlmostEqual(firings, 500, delta=10)

    def test_a_busy_cpu_fires_at_each_of_several_rates(self) -> None:
        self.keep_busy(0)
        rows = self.numbers("""stipple probe -qn 'profile-100 { a++ } profile-37 { b++ } tick-10ms { c++ }
                               tick-2s { printf("%d %d %d", a, b, c); exit(0) }'""")
        for found, expected in zip(rows[0], (200, 74, 200), strict=True):
            self.assertAlmostEqual(found, expected, delta=expected * 0.02)

    def test_the_fitted_grid_is_the_kernels_own(self) -> None:
        self.keep_busy(0)
        rows = self.numbers("""
            stipple probe -qn 'profile-100 { printf("%d %d\\n", timestamp, arg2) } tick-3s { exit(0) }' >firings &
            until grep -A1 perf_swevent_hrtimer /proc/timer_list >timer; do sleep 0.1; done
            wait $!
            sed -n 's/.*expires at \\([0-9]*\\)-.*/\\1/p' timer; cat firings""")
        (deadline,), *firings = rows
        self.assertGreater(len(firings), 290)
        # Even the earliest arrival takes some microseconds, which no fit can see.
        for timestamp, lateness in firings[10:]:
            self.assertLess((timestamp - lateness - deadline) % PERIOD, 100_000)
        self.assertGreater(max(lateness for _, lateness in firings), 0)


class ProbesOnTwoCpus(ProbeCase):
    """The host may hold these CPUs back at any time, and the tests also do so on purpose."""

    def with_pauses(self, command: str) -> None:
        """Leaves what the command printed in `out` and `err`."""
        self.output(f"""({command} >out 2>err; touch ended) &
                        until grep -q perf_swevent_hrtimer /proc/timer_list; do sleep 0.1; done""")
        for _ in range(4):
            time.sleep(0.4)
            self.guest._qemu.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            self.guest._qemu.send_signal(signal.SIGCONT)
        time.sleep(3)  # Waiting in the guest would keep its idle CPU busy.
        self.output("until [ -e ended ]; do sleep 0.2; done")

    def test_each_cpu_fires_at_the_rate_or_counts_its_drops(self) -> None:
        self.keep_busy(0)
        outcome = self.guest.run(f"taskset -c 0 stipple probe -qn {PER_CPU}")
        firings = {int(cpu): int(count) for cpu, count in (line.split() for line in outcome.out.splitlines() if line)}
        drops = self.drops(outcome.err)
        for cpu in 0, 1:
            self.assertAlmostEqual(firings[cpu], 500 - drops / 2, delta=10 + drops / 2, msg=outcome)
        self.assertAlmostEqual(firings[0] + firings[1] + drops, 1000, delta=20, msg=outcome)

    def test_missed_firings_are_idle_on_an_idle_cpu_and_drops_on_a_busy_one(self) -> None:
        self.keep_busy(0)
        self.with_pauses("""taskset -c 0 stipple probe -qn '
            profile-100 { @all[cpu] = count(); @late[cpu] = sum(arg2 > 1000000 && arg2 < 10000000);
                          @idle[cpu] = sum(pid == 0 && arg2 >= 10000000 && func(arg0) == "vmlinux`do_idle"); }
            tick-5s { printa("%d %@d %@d %@d\\n", @all, @idle, @late); exit(0); }'""")
        busy, idle = sorted(self.numbers("cat out"))
        drops = self.drops(self.output("cat err"))
        self.assertGreater(drops, 60)
        self.assertEqual(busy[2], 0)
        self.assertGreater(idle[2], 30)
        self.assertGreater(busy[3] + idle[3], 0)
        self.assertAlmostEqual(busy[1] + idle[1] + drops, 1000, delta=20)

    def test_a_recording_accounts_for_idle_time_and_a_report_can_hide_it(self) -> None:
        self.with_pauses("taskset -c 0 stipple record -C 1 -e cpu-clock -F 100 -d 5")
        info = self.json("stipple info --json")
        missed = info["counters"]["missed_other"] / PERIOD
        self.assertAlmostEqual(info["samples"] + missed, 500, delta=10)
        idle = having(self.stacks(), "swapper").total()
        self.assertGreater(idle, 400)
        self.assertGreater(self.stacks()["swapper", "do_idle_[k]"], 30)
        shown = self.output("stipple export --to folded --weight samples --no-idle")
        self.assertEqual(sum(int(line.split()[-1]) for line in shown.splitlines()), info["samples"] - idle)


class ProbesOnLinux612(ProbesOnASteadyClock):
    machine = Machine(kernel="linux-image-6.12-cloud", steady=True)
