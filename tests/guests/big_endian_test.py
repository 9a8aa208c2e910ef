"""The hardware decoders' own tests, on a big-endian processor."""

import re
import subprocess
import unittest

import cross


class BigEndian(unittest.TestCase):
    def test_decoders(self) -> None:
        cross.S390X.build("decoders_test")
        run = subprocess.run(["qemu-s390x", "-L", cross.S390X.sysroot(), cross.S390X.folder / "decoders_test",
                              "--gtest_brief=1"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(run.returncode, 0, run.stdout)
        self.assertRegex(run.stdout, re.escape("[  PASSED  ]") + " [1-9]")
        print(run.stdout.splitlines()[-1])
