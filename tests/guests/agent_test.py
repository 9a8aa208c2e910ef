"""The agent on a whole machine: CPUs that go and come, and its unit under the real systemd."""

import re
import subprocess
from pathlib import Path

import debian
from guest_case import ENTRY, GuestCase, having
from machine import Machine

ONLINE = "/sys/devices/system/cpu/cpu1/online"
SYSTEMD = [Path("/lib/systemd/systemd"), *Path("/usr/lib/x86_64-linux-gnu/systemd").glob("libsystemd-*.so")]
CAPABILITIES = "CAP_PERFMON CAP_SYSLOG CAP_SYS_PTRACE CAP_DAC_READ_SEARCH"


class AgentHotplug(GuestCase):
    def record(self, target: str, script: str) -> None:
        """Runs `script` in a shell that an agent profiles. `files N` waits for the agent's Nth file."""
        self.addCleanup(self.output, f"echo 1 >{ONLINE}")
        self.output(f"""
            files() {{ until [ "$(ls profiles 2>/dev/null | wc -l)" -ge "$1" ]; do kill -0 $agent; sleep 0.1; done; }}
            rm -rf profiles; stipple agent {target} --rotate 1h & agent=$!
            files 1
            {script}
            kill $agent; wait $agent""")

    def cpus(self, function: str) -> set[int]:
        report = self.json(f"stipple report --json --by cpu --function {function} profiles")
        return {row["cpu"] for event in report["events"] for row in event["rows"]}

    def test_a_cpu_is_sampled_again_once_it_is_back(self) -> None:
        # Linux 6.1 has no perf events on version 2 cgroups until some controller is enabled, as systemd does.
        self.output("echo +pids >/sys/fs/cgroup/cgroup.subtree_control; mkdir -p /sys/fs/cgroup/job")
        for target in "-a", "-C 0-1", "-G job", "-p $$":
            with self.subTest(target):
                self.record(target, f"""
                    echo $$ >/sys/fs/cgroup/job/cgroup.procs
                    echo 0 >{ONLINE}; files 2; shares 0.5
                    next=$(($(ls profiles | wc -l) + 1))
                    echo 1 >{ONLINE}; files $next; taskset -c 1 deep 5 1.5""")
                self.assertEqual((self.cpus("half"), self.cpus("descend")), ({0}, {1}))
                self.assertGreater(having(self.stacks("profiles"), *ENTRY, "descend").total(), 20)
                self.assertIn("A CPU went offline", self.output("stipple info profiles"))

    def test_an_absence_that_the_agent_never_saw(self) -> None:
        self.record("-a", f"""
            kill -STOP $agent; echo 0 >{ONLINE}; echo 1 >{ONLINE}; kill -CONT $agent
            files 2; taskset -c 1 shares 1""")
        self.assertEqual(self.cpus("half"), {1})

    def test_a_cpu_that_was_offline_at_the_start(self) -> None:
        self.output(f"echo 0 >{ONLINE}")
        self.record("-a", f"echo 1 >{ONLINE}; files 2; taskset -c 1 shares 1.5")
        self.assertEqual(self.cpus("half"), {1})


class AgentHotplugOnLinux612(AgentHotplug):
    machine = Machine(kernel="linux-image-6.12-cloud")


def libraries_of(programs: list[Path]) -> list[str]:
    listing = subprocess.run(["readelf", "--dynamic", *programs], capture_output=True, text=True).stdout
    return sorted(set(re.findall(r"\(NEEDED\).*\[(.+)\]", listing)) - {program.name for program in programs})


class AgentUnit(GuestCase):
    """systemd is the first process of a PID namespace, with the unit and another user's job."""

    machine = Machine(libraries=libraries_of(SYSTEMD), files={
        **{f"/usr/lib/x86_64-linux-gnu/systemd/{path.name}": path for path in SYSTEMD},
        "/etc/systemd/system/stipple-agent.service": debian.SOURCE / "packaging/stipple-agent.service"})

    def profile(self, settings: str = "") -> str:
        """Runs the unit for some seconds, with further `settings`. Returns what it logged."""
        return self.output(f"""
            cd /etc/systemd/system
            mkdir -p stipple-agent.service.d /var/tmp /usr/bin; cp /bin/stipple /usr/bin
            rm -rf /var/lib/private/stipple /var/cache/private/stipple /work/log /work/ended /home/user/*
            for name in sysinit basic; do printf '[Unit]\\nDescription=-\\n' >$name.target; done
            printf '%s\\n' [Unit] Wants=job.service After=job.service [Service] Restart=no \\
              'Environment="FLAGS=-a -d 3"' StandardOutput=file:/work/log 'ExecStopPost=+/bin/touch /work/ended' \\
              {settings} >stipple-agent.service.d/test.conf
            # Only its user can read the job's program, and its C library is deleted while it runs.
            printf '%s\\n' [Service] User=user Environment=LD_LIBRARY_PATH=/home/user \\
              'ExecStart=/home/user/shares 1000' \\
              'ExecStartPost=/bin/sh -c "sleep 2; rm /home/user/libc.so.6"' >job.service
            cp /bin/shares /lib/libc.so.6 /home/user; chown -R user /home/user; chmod -R go= /home/user
            container=test unshare -m -p -f --mount-proc sh -c 'mount --bind /dev/null /dev/console
              exec /usr/lib/x86_64-linux-gnu/systemd/systemd --unit=stipple-agent.service --log-target=kmsg' &
            for i in $(seq 600); do [ -e /work/ended ] || sleep 0.1; done
            kill -KILL $(cat /proc/$!/task/$!/children); wait
            cat /work/log || dmesg | tail -40""")

    def setUp(self) -> None:
        self.output("sysctl kernel.perf_event_paranoid=2")

    def names_everything(self, log: str) -> bool:
        self.assertRegex(log, "^stipple: ")
        if log != "stipple: profiling all CPUs into /var/lib/stipple\n":
            return False
        stacks = self.stacks("/var/lib/private/stipple")
        named_kernel = any(re.fullmatch(r"\w+_\[k\]", frame) for stack in stacks for frame in stack)
        return named_kernel and having(stacks, *ENTRY, "half").total() > 0

    def test_it_names_everything_without_root(self) -> None:
        self.assertTrue(self.names_everything(self.profile()))
        self.assertNotEqual(self.output("stat -c %u /var/lib/private/stipple/* | uniq"), "0\n")

    def test_it_needs_each_capability(self) -> None:
        for capability in CAPABILITIES.split():
            with self.subTest(capability):
                self.assertFalse(self.names_everything(self.profile(f"'AmbientCapabilities=~{capability}'")))

    def test_debians_own_setting_needs_one_more(self) -> None:
        self.output("sysctl kernel.perf_event_paranoid=3")
        self.assertIn("sysctl kernel.perf_event_paranoid=2", self.profile())
        more = "AmbientCapabilities=CAP_SYS_ADMIN CapabilityBoundingSet=CAP_SYS_ADMIN"
        self.assertTrue(self.names_everything(self.profile(more)))
