"""An ordinary user on Debian's stock kernel, which refuses them perf events."""

from collections import Counter

from guest_case import ENTRY, GuestCase, describe
from machine import Machine


class LockedDown(GuestCase):
    machine = Machine(steady=True)

    def setUp(self) -> None:
        super().setUp()
        self.assertEqual(self.output("sysctl -n kernel.perf_event_paranoid"), "3\n")

    def times(self) -> Counter[tuple[str, ...]]:
        """Nanoseconds by stack, less the thread's name. Samples from stops differ in weight."""
        lines = self.output("stipple export --to folded --no-inline --weight period profile.stipple").splitlines()
        return Counter({tuple(frames.split(";")[1:]): int(time) for frames, time in (x.rsplit(" ", 1) for x in lines)})

    def percent_under(self, *frames: str) -> float:
        times = self.times()
        return 100 * sum(time for stack, time in times.items() if stack[:len(frames)] == frames) / times.total()

    def test_the_demo_has_its_shares_and_names_the_setting(self) -> None:
        report = self.output("stipple record --quiet -- shares 2; stipple report", user=True)
        for words in "half", "by stopping threads", "sudo sysctl kernel.perf_event_paranoid=2", "Cost:", "Bias:":
            self.assertIn(words, " ".join(report.split()))
        for function, share in ("half", 50), ("third", 30), ("fifth", 20):
            self.assertAlmostEqual(self.percent_under(*ENTRY, function), share, delta=3, msg=describe(self.times()))
        self.assertIn("yes  your own programs", self.output("stipple doctor", user=True))

    def test_deep_stacks_are_whole_at_either_setting(self) -> None:
        self.addCleanup(self.output, "sysctl kernel.perf_event_paranoid=3")
        # Ubuntu's default for Yama.
        self.output("sysctl kernel.yama.ptrace_scope=1")
        for level in 3, 2:
            with self.subTest(level):
                self.output(f"sysctl kernel.perf_event_paranoid={level}")
                self.output("stipple record --whole-stacks -F 250 -- sh -c '(deep 600 1 &) | cat'", user=True)
                whole = [self.percent_under(*ENTRY, f"root_{x}", *["descend"] * 600, f"leaf_{x}") for x in "ab"]
                self.assertGreater(sum(whole), 95)

    def test_without_ptrace_either_the_user_is_told_of_both(self) -> None:
        self.output("sysctl kernel.yama.ptrace_scope=2")
        self.addCleanup(self.output, "sysctl kernel.yama.ptrace_scope=0")
        refusal = self.guest.run("stipple record -- shares 0.3", user=True)
        self.assertEqual(refusal.status, 1)
        self.assertRegex(refusal.err, "sysctl kernel.perf_event_paranoid=2.*sysctl kernel.yama.ptrace_scope=1")
        self.assertEqual(self.output("ls"), "")
