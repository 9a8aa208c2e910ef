"""The whole recorder on arm64, on the interrupts of an emulated PMU."""

import cross
from guest_case import ENTRY, GuestCase, Stacks, describe, having, without_kernel
from machine import Machine

VARIANTS = ("signed", "b-key", "debug-frame", "no-tables", "static", "clang")
EVENT = "cycles"


def setUpModule() -> None:
    cross.ARM64.build("stipple", "workloads", "variants")


class Arm64Case(GuestCase):
    def record(self, arguments: str) -> Stacks:
        """Checks that the counter was sampled, and that no stack was cut but where the kernel's copy ended early."""
        self.output(f"stipple record -e {EVENT} {arguments}")
        info = self.json("stipple info --json")
        stacks = self.stacks()
        self.assertEqual([event["name"] for event in info["events"]], [EVENT])
        cut = having(stacks, "[truncated]")
        self.assertEqual((info["lost"], cut.total()), (0, info["counters"]["cut_untouched_page"]), describe(cut))
        self.assertLess(cut.total(), 0.02 * stacks.total(), describe(cut))
        return stacks - cut

    def shares(self, *functions: str) -> list[float]:
        """Of the cycles in these functions and in what they call, each one's percentage."""
        rows = self.json("stipple report --json")["events"][0]["rows"]
        periods = [sum(row["total"]["period"] for row in rows if row["function"] == name) for name in functions]
        return [100 * period / sum(periods) for period in periods]

    def check_awkward(self, program: str) -> Stacks:
        stacks = self.record(f"-- {program} 0.06")
        user = without_kernel(stacks)
        paths = {
            "via_vdso": (*ENTRY, "via_vdso"),
            "via_libc_leaf": (*ENTRY, "via_libc_leaf"),
            "via_plt": (*ENTRY, "via_plt"),
            "via_syscall": (*ENTRY, "via_syscall"),
            "via_page_fault": (*ENTRY, "via_page_fault"),
            "on_signal": (*ENTRY, "via_signal", "raise", "__pthread_kill_implementation", "__kernel_rt_sigreturn",
                          "on_signal"),
            "via_alloca": (*ENTRY, "via_alloca"),
            "via_thread": ("thread_start", "start_thread", "thread_main", "via_thread"),
            "never_returns": (*ENTRY, "via_fork_and_noreturn", "never_returns"),
        }
        for name, path in paths.items():
            found = having(user, name)
            self.assertEqual({tuple(frame.split(".")[0] for frame in stack[:len(path)]) for stack in found}, {path})
        # Some overshoot their time by a round of their loop.
        for name, share in zip(paths, self.shares(*paths)):
            self.assertAlmostEqual(share, 100 / len(paths), delta=3, msg=name)
        self.assertTrue(having(user, "via_vdso", "clock_gettime", "__kernel_clock_gettime"), describe(user))
        return stacks

    def check_calls(self, program: str) -> None:
        stacks = having(without_kernel(self.record(f"-F 4999 -- {program} 0.1")), "forever")
        outer = (*ENTRY, "forever", "outer")
        chains = [(*outer, first, "middle", "leaf") for first in ("big_frame", "growing_frame")]
        certain = {chain[:length] for chain in chains for length in range(len(outer), len(chain) + 1)}
        possible = {(*outer, leaf) for leaf in ("by_tail_call", "getppid@plt", "getppid")}
        ours = {stack for stack in stacks if not set(stack).isdisjoint(chains[0][5:] + chains[1][5:] + ("getppid",))}
        # The first call of getppid goes through the loader.
        ours -= set(having(stacks, "_dl_runtime_resolve"))
        self.assertEqual(ours - possible, certain, describe(stacks))


class CortexA57(Arm64Case):
    machine = Machine("arm64", cpu="cortex-a57,pmu=on", steady=True)

    def test_shares(self) -> None:
        stacks = without_kernel(self.record("-- shares 1"))
        self.assertGreater(stacks.total(), 900)
        for name, share, truth in zip(("half", "third", "fifth"), self.shares("half", "third", "fifth"), (50, 30, 20)):
            self.assertAlmostEqual(share, truth, delta=1.5, msg=name)
            self.assertEqual({stack[:5] for stack in having(stacks, name)}, {(*ENTRY, name)})

    def test_awkward(self) -> None:
        stacks = self.check_awkward("awkward")
        self.assertTrue(having(stacks, "via_plt", "strlen@plt"), describe(stacks))
        # The kernel's chain skips read_zero whenever its callee, which has no frame record, is sampled.
        self.assertTrue(having(stacks, "via_syscall", "read", "vfs_read_[k]"), describe(stacks))

    def test_prologues_and_epilogues(self) -> None:
        self.check_calls("calls")

    def test_deep(self) -> None:
        stacks = without_kernel(self.record("-- deep 100 0.2"))
        for leaf, root in ("leaf_a", "root_a"), ("leaf_b", "root_b"):
            self.assertEqual({stack[:106] for stack in having(stacks, leaf)},
                             {(*ENTRY, root, *["descend"] * 100, leaf)})


class PointerAuthentication(Arm64Case):
    # QEMU's own algorithm for signatures is much quicker than the architecture's, and as unpredictable.
    machine = Machine("arm64", cpu="max,pauth-impdef=on,sve=off", steady=True,
                      programs=[cross.ARM64.folder / f"variants/{workload}-{variant}"
                                for workload in ("awkward", "calls") for variant in VARIANTS])

    def test_the_cpu_signs_addresses(self) -> None:
        self.assertIn(" paca ", self.output("grep Features /proc/cpuinfo"))

    def test_each_way_of_building(self) -> None:
        for variant in VARIANTS:
            with self.subTest(variant):
                self.check_awkward(f"awkward-{variant}")
                self.check_calls(f"calls-{variant}")
