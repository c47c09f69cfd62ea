"""Times the host's share of a call from Python. build/bin/nttforge_overhead gives that of C++."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import cupy
import torch

import nttforge

BURST = 8  # too short to fill the driver's queue, which would make the host wait


def microseconds(call: Callable[[], object]) -> float:
    samples = []
    for _ in range(301):
        start = time.perf_counter()
        for _ in range(BURST):
            call()
        samples.append((time.perf_counter() - start) * 1e6 / BURST)
        torch.cuda.synchronize()
    return median(samples)


def main() -> None:
    gpu = nttforge.Context()
    plan = gpu.plan(log_n=16, order="nr")
    reordering = gpu.plan(log_n=16, order="nn")
    arrays = {
        "CuPy": cupy.zeros(1 << 16, cupy.uint64),
        "PyTorch": torch.zeros(1 << 16, dtype=torch.uint64, device="cuda"),
    }
    for library, array in arrays.items():
        calls = {
            "into `out`": partial(plan, array, out=array),
            "into a new array": partial(plan, array),
            "with a workspace": partial(reordering, array, out=array),
        }
        for name, call in calls.items():
            print(f"{library:8} {name:17} {microseconds(call):5.1f} us")


if __name__ == "__main__":
    main()
