"""Times Polars and bottleneck on the cases of BenchmarkKernel, whose output it reads from stdin.

Each figure is ns per value for one min and one max; the least CPU time of 50 runs.
"""

import re
import sys
import time
import timeit

import bottleneck
import numpy
import polars

N = 1_000_000
i = numpy.arange(N)
random = numpy.random.default_rng(1)
SHAPES = {
    "random": random.random(N),
    "stepped": i // 1000 * 7919 % 101,
    "ascending": i,
    "descending": -i,
    "sawtooth_up": i % 10_000,
    "sawtooth_down": -(i % 10_000),
    "ascending_zeros": i * (random.integers(10, size=N) > 0),
}


def best(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=50)) * 1e9 / N


cases = re.findall(r"BenchmarkKernel/(\w+)/(\d+)\S*\s+\d+\s+([\d.]+) ns/op", sys.stdin.read())
print(f"Polars {polars.__version__}, bottleneck {bottleneck.__version__}")
print("shape            window  tapdeck  Polars  ratio  bottleneck  ratio")
for shape, window, nanoseconds in cases:
    values, window, ours = SHAPES[shape].astype("float64"), int(window), float(nanoseconds) / N
    series = polars.Series(values)
    p = best(lambda: (series.rolling_min(window, min_samples=1), series.rolling_max(window, min_samples=1)))
    b = best(lambda: (bottleneck.move_min(values, window, 1), bottleneck.move_max(values, window, 1)))
    print(f"{shape:16} {window:6} {ours:8.2f} {p:7.1f} {p / ours:6.1f} {b:11.1f} {b / ours:6.1f}")
