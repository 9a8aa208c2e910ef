"""Writes a perf.data with samples that no machine at hand can take: generate.py KIND PROGRAM OUT."""

import random
import re
import struct
import subprocess
import sys
from pathlib import Path

IP, TID, TIME, ADDR, CPU, PERIOD, RAW, BRANCH_STACK = 1, 2, 4, 8, 1 << 7, 1 << 8, 1 << 10, 1 << 11
WEIGHT, DATA_SRC, TRANSACTION = 1 << 14, 1 << 15, 1 << 17
PID, BASE, IBS_OP_TYPE = 100, 0x555500000000, 11
INTEL, GENOA = "GenuineIntel,6,85,4", "AuthenticAMD,25,17,1"

L1_LOAD, LOCAL_HITM, REMOTE_HITM, RAM_LOAD = 0x10268100142, 0x10668800842, 0x13668800042, 0x11A50201042
LOCKED, STORE_HIT, STORE_MISS = 2 << 24, 0x1E05080144, 0x1E05080184


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text: str) -> bytes:
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


def string(text: str) -> bytes:
    return struct.pack("<I", len(padded(text))) + padded(text)


class Recording:
    def __init__(self, program: Path, kind: int, fields: int, cpuid: str) -> None:
        self.kind, self.fields, self.cpuid = kind, fields | IP | TID | TIME | CPU | PERIOD, cpuid
        self.data, self.time = b"", 1000
        listing = subprocess.check_output(["nm", "--defined-only", program], text=True)
        self.at = {name: BASE + int(value, 16) for value, _, name in map(str.split, listing.splitlines())}
        notes = subprocess.check_output(["readelf", "-n", program], text=True)
        build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0])
        for tid in range(PID, PID + 4):
            self.record(3, 0, struct.pack("<II", PID, tid) + padded(f"worker{tid - PID}"))
        # perf c2c wants the data mapped too.
        for misc, start, size, protection in [(0x4002, 0, 0x2000, 5), (0x6002, 0x2000, 1 << 20, 3)]:
            place = struct.pack("<IIQQQI20sII", PID, PID, BASE + start, size, start, 20, build_id, protection, 2)
            self.record(10, misc, place + padded(str(program.resolve())))

    def record(self, kind: int, misc: int, body: bytes) -> None:
        self.data += struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def sample(self, ip: int, thread: int = 0, address: int = 0, tail: bytes = b"") -> None:
        self.time += 1000
        head = words(ip, (PID + thread) << 32 | PID, self.time) + (words(address) if self.fields & ADDR else b"")
        self.record(9, 0x4002, head + words(thread, 1000) + tail)

    def write(self, path: Path) -> None:
        nodes = b"".join(struct.pack("<IQQ", node, 1, 1) + string(cpus) for node, cpus in enumerate(["0-1", "2-3"]))
        features = {6: string("x86_64"), 7: struct.pack("<II", 4, 4), 9: string(self.cpuid),
                    14: struct.pack("<I", 2) + nodes, 16: struct.pack("<II", 1, IBS_OP_TYPE) + string("ibs_op"),
                    31: struct.pack("<II", 1, 1) + string("zen4_ibs_extensions") + string("1") + string("ibs_op")}
        any_branch = 8 if self.fields & BRANCH_STACK else 0
        attribute = struct.pack("<II", self.kind, 112) + words(0, 1000, self.fields, 0, 0, 0, 0, 0, any_branch)
        attribute = attribute.ljust(112 + 16, b"\0")
        start = 104 + len(attribute)
        offset, index = start + len(self.data) + 16 * len(features), b""
        for contents in features.values():
            index += words(offset, len(contents))
            offset += len(contents)
        header = words(104, len(attribute), 104, len(attribute), start, len(self.data), 0, 0,
                       sum(1 << number for number in features), 0, 0, 0)
        path.write_bytes(b"PERFILE2" + header + attribute + self.data + index + b"".join(features.values()))


def sharing(program: Path) -> Recording:
    """Threads 0 to 2 each update their own counter, all update `total`, and thread 3 reads `table` alone."""
    recording = Recording(program, 4, ADDR | WEIGHT | DATA_SRC, INTEL)

    def accesses(times: int, function: str, thread: int, address: int, source: int, latency: int) -> None:
        for _ in range(times):
            recording.sample(recording.at[function], thread, address, words(latency, source))

    for thread in range(3):
        counter = recording.at["counters"] + 8 * thread
        accesses(20, "count", thread, counter, REMOTE_HITM if thread == 2 else LOCAL_HITM, 100 * (thread + 1))
        accesses(4, "count", thread, counter, STORE_MISS, 0)
        accesses(6, "count", thread, counter, STORE_HIT, 0)
        accesses(10, "add", thread, recording.at["total"], LOCAL_HITM | LOCKED, 150)
    accesses(8, "fill", 3, recording.at["table"], L1_LOAD, 5)
    accesses(2, "fill", 3, recording.at["table"] + 4096, RAM_LOAD, 600)
    return recording


def add_op(recording: Recording, ip: int, thread: int, data: int, data2: int, data3: int, address: int) -> None:
    registers = words(0x6186A, ip, data, data2, data3, address, address & 0xFFFFFFF, recording.at["add"])
    recording.sample(ip, thread, tail=struct.pack("<II", 68, 0xBFF) + registers)


def ibs(program: Path) -> Recording:
    """Raw registers alone: false sharing across core complexes, and a branch that is hard to predict."""
    recording = Recording(program, IBS_OP_TYPE, RAW, GENOA)
    count, eight_valid_bytes = recording.at["count"], 4 << 22 | 3 << 17
    for thread in range(2):
        counter = recording.at["counters"] + 8 * thread
        for _ in range(10):
            add_op(recording, count, thread, 0, 2, 120 << 32 | 1 << 20 | 1 << 7 | eight_valid_bytes | 1, counter)
            add_op(recording, count, thread, 0, 0, eight_valid_bytes | 2, counter)
    for i in range(20):
        add_op(recording, recording.at["fill"], 0, 1 << 37 | (i < 15) << 35 | (i % 4 == 0) << 36, 0, 0, 0)
    return recording


def random_ibs(program: Path) -> Recording:
    """Loads and stores with every other flag at random."""
    recording, draw = Recording(program, IBS_OP_TYPE, RAW, GENOA), random.Random(1).getrandbits
    for _ in range(300):
        data3 = draw(64) & ~(0xC << 22 | 0x1E00) | 1 << draw(1) | 1 << 17
        add_op(recording, recording.at["count"], 0, draw(32) | draw(3) << 34 | 1 << 37, draw(6), data3, draw(47))
    return recording


def aborts(program: Path) -> Recording:
    recording = Recording(program, 4, WEIGHT | TRANSACTION, INTEL)
    for times, function, cycles, flags in [(9, "add", 200, 0x3A), (3, "count", 400, 0x39), (5, "fill", 9000, 0x46),
                                           (2, "add", 50, 0xFE << 32 | 6), (1, "main", 70, 0xA)]:
        for _ in range(times):
            recording.sample(recording.at[function], tail=words(cycles, flags))
    return recording


def branches(program: Path) -> Recording:
    recording = Recording(program, 4, BRANCH_STACK, INTEL)
    at = recording.at
    for i in range(10):
        stack = words(at["fill"] + 4, at["fill"], 2) * 3 + words(at["main"], at["add" if i < 7 else "count"], 1 + i % 2)
        recording.sample(at["fill"], tail=words(4) + stack)
    return recording


if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in [sharing, ibs, random_ibs, aborts, branches]}
    makers[sys.argv[1]](Path(sys.argv[2])).write(Path(sys.argv[3]))
