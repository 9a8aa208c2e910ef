"""Choosing and counting events where the host cannot: on an emulated PMU, and on all CPUs."""

import cross
from guest_case import GuestCase
from machine import Machine


class EventsOnArm64(GuestCase):
    machine = Machine("arm64", cpu="cortex-a57,pmu=on", steady=True)

    @classmethod
    def setUpClass(cls) -> None:
        cross.ARM64.build("stipple", "workloads")
        super().setUpClass()

    def test_the_default_steps_down_to_plain_cycles(self) -> None:
        verdict = self.output("stipple record -- shares 0.1 2>&1")
        self.assertIn("Sampled with cycles.", verdict)
        self.assertIn("cannot sample it precisely", verdict)
        self.assertEqual([event["name"] for event in self.json("stipple info --json")["events"]], ["cycles"])

    def test_a_group_counts_one_cycle_for_each_nanosecond(self) -> None:
        events = self.json("stipple stat --json -e '{cycles,instructions},task-clock' -- shares 0.1")["events"]
        cycles, instructions, time = (event["count"] for event in events)
        self.assertAlmostEqual(cycles / time, 1, delta=0.05)
        self.assertGreater(instructions, 0)

    def test_more_events_than_counters_are_scaled(self) -> None:
        names = ",".join(f"instructions/name=copy{number}/" for number in range(12))
        alone = self.json("stipple stat --json -e instructions -- shares 0.3")["events"][0]["count"]
        for event in self.json(f"stipple stat --json -e {names} -- shares 0.3")["events"]:
            self.assertLess(event["counted"], 0.7)
            self.assertAlmostEqual(event["count"] / alone, 1, delta=0.05)

    def test_the_self_test_passes(self) -> None:
        checks = self.output("stipple doctor --selftest")
        for name in "timer", "cycles", "counting":
            self.assertIn(f"ok    {name}:", checks)


class CountingOnAllCpus(GuestCase):
    def test_each_cpu_adds_its_time(self) -> None:
        for target, cpus in ("-a", 2), ("-C 1", 1):
            counted = self.json(f"stipple stat --json -e cpu-clock {target} -d 1")
            self.assertAlmostEqual(counted["events"][0]["count"] / 1e9 / counted["seconds"], cpus, delta=0.3)
