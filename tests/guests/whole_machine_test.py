"""What must not run on a developer's machine, or cannot: sampling every CPU, and Debian's default of paranoia."""

from typing import Any

from guest_case import ENTRY, GuestCase, describe, having
from machine import Machine


class WholeMachine(GuestCase):
    def start(self, cpu: int, command: str) -> int:
        """Starts a workload that outlasts the test, and waits until it has reached main()."""
        pid = int(self.output(f"""
            taskset -c {cpu} {command} &
            until [ "$(cut -d ' ' -f 14 /proc/$!/stat)" -gt 20 ]; do sleep 0.1; done
            echo $!"""))
        self.addCleanup(self.output, f"kill {pid}")
        return pid

    def rows(self, arguments: str) -> Any:
        return self.json(f"stipple report --json {arguments}")["events"][0]["rows"]

    def cpus(self, arguments: str = "") -> set[int]:
        return {row["cpu"] for row in self.rows(f"--by cpu {arguments}")}

    def test_both_cpus_with_a_process_from_before_and_one_from_after(self) -> None:
        before = self.start(1, "deep 20 1000")
        self.output("stipple record -a -F 250 -- taskset -c 0 shares 1")
        self.assertEqual(self.cpus(f"--pid {before}"), {1})
        self.assertEqual(self.cpus("--function half"), {0})

        stacks = self.stacks()
        deep = having(stacks, "deep")
        self.assertGreater(deep.total(), 20)
        for stack in deep:
            self.assertEqual(stack[1:5], ENTRY, stack)
        for leaf, root in ("leaf_a", "root_a"), ("leaf_b", "root_b"):
            self.assertEqual({stack[5:27] for stack in having(deep, leaf)}, {(root, *["descend"] * 20, leaf)})
        self.assertEqual({stack[:6] for stack in having(stacks, "half")}, {("shares", *ENTRY, "half")})

    def test_a_list_of_cpus_leaves_out_the_others(self) -> None:
        self.start(0, "shares 1000")
        self.start(1, "deep 20 1000")
        for cpus, threads in ("0", {0: "shares"}), ("1", {1: "deep"}), ("0-1", {0: "shares", 1: "deep"}):
            with self.subTest(cpus):
                self.output(f"stipple record -C {cpus} -F 250 -d 1")
                self.assertEqual(self.cpus(), set(threads))
                self.assertEqual({stack[0] for stack in self.stacks()} & {"shares", "deep"}, set(threads.values()))

    def test_a_cpu_that_is_offline(self) -> None:
        self.output("echo 0 >/sys/devices/system/cpu/cpu1/online")
        self.addCleanup(self.output, "echo 1 >/sys/devices/system/cpu/cpu1/online")
        self.output("stipple record -a -F 250 -- shares 0.3")
        self.assertEqual(self.cpus(), {0})
        refusal = self.guest.run("stipple record -C 1 -d 0.1")
        self.assertNotEqual(refusal.status, 0)
        self.assertRegex(refusal.err, r"^stipple: .*CPU 1\b.*line")

    def test_kernel_threads_have_their_names_and_whole_stacks(self) -> None:
        # Ending a network namespace gives work to a worker and to RCU.
        self.output("stipple record -a -e context-switches -c 1 -- sh -c 'sleep 0.3; unshare -n true; sleep 0.3'")
        threads = having(self.stacks(), "kthread_[k]")
        self.assertTrue(any(stack[0].startswith("kworker/") for stack in threads), describe(threads))
        self.assertTrue(any(stack[0].startswith("rcu_") for stack in threads), describe(threads))
        for stack in threads:
            self.assertRegex(stack[1], r"^ret_from_fork\w*_\[k\]$", stack)
            self.assertTrue(all(frame.endswith("_[k]") for frame in stack[1:]), stack)

    def test_idle_time_is_attributed(self) -> None:
        self.output("stipple record -a -F 250 -d 3")
        idle = having(self.stacks(), "do_idle_[k]")
        self.assertGreater(idle.total(), 20)
        for stack in idle:
            self.assertRegex(stack[0], "^swapper")
            self.assertTrue(all(frame.endswith("_[k]") for frame in stack[1:]), stack)

    def test_an_ordinary_user_is_told_what_to_change_and_that_is_enough(self) -> None:
        self.assertEqual(self.output("sysctl -n kernel.perf_event_paranoid"), "3\n")
        self.addCleanup(self.output, "sysctl kernel.perf_event_paranoid=3")
        # A plain command needs no setting; see locked_down_test.py.
        for flag, level in ("--all-user", 2), ("-a", 0):
            command = f"stipple record {flag} -- shares 0.3"
            with self.subTest(command):
                remedy = f"sysctl kernel.perf_event_paranoid={level}"
                refusal = self.guest.run(command, user=True)
                self.assertEqual((refusal.status, refusal.out, refusal.err.count("\n")), (1, "", 1), refusal.err)
                self.assertIn(f"sudo {remedy}", refusal.err)
                self.assertIn(f"sudo {remedy}", self.guest.run("stipple doctor", user=True).out)
                self.assertEqual(self.output("ls"), "")

                self.output(remedy)
                self.output(command, user=True)
                self.assertGreater(having(self.stacks(), *ENTRY, "half").total(), 0)
                self.output("rm profile.stipple")


class WholeMachineOnLinux612(WholeMachine):
    machine = Machine(kernel="linux-image-6.12-cloud")
