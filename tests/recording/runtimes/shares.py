"""Truth: hot() runs only under first() and second(), three parts to one, or under key() under sorted()."""
import os
import sys
import time


def hot(count):
    value = 1
    for i in range(count):
        value = (value * 31 + i) & 0xffff
    return value


def first():
    return hot(30000)


def second():
    return hot(10000)


def both():
    return first() + second()


def key(item):
    return hot(1000) + item


def sorting():
    return sorted(range(20), key=key)


def repeat(work):
    end = time.process_time() + float(sys.argv[2])
    while time.process_time() < end:
        work()


def forking():
    if os.fork() == 0:
        repeat(both)
    else:
        os.wait()


if sys.argv[1] == "forking":
    forking()
else:
    repeat(globals()[sys.argv[1]])
