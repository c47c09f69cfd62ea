"""Forks and interrupts, each in an interpreter of its own."""

import subprocess
import sys

import pytest

PREAMBLE = """
import os, signal, threading, time
import numpy as np
import nttforge

plan = nttforge.Context("host").plan(log_n=8, schedule="2,2+2,2 threads=32 elements=4")
delta = np.eye(1, 256, dtype=np.uint64)
"""


def output_of(script):
    run = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_a_child_works_though_another_thread_was_in_a_call(gpu):
    script = """
stop = False
def call_all_the_time():
    x = np.zeros((2000, 256), np.uint64)
    while not stop:
        plan(x)
threads = [threading.Thread(target=call_all_the_time) for _ in range(2)]
for thread in threads:
    thread.start()
for _ in range(10):
    time.sleep(0.02)
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(0 if (plan(delta) == 1).all() else 1)
    print(os.wait()[1], end="")
stop = True
"""
    assert output_of(PREAMBLE + script) == "0" * 10


def test_ctrl_c_stops_a_long_call_and_leaves_the_plan_usable(gpu):
    script = """
x = np.zeros((1 << 17, 256), np.uint64)
x[:, 0] = 1
def interrupt_once_under_way():
    while x[0, 1] == 0:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
threading.Thread(target=interrupt_once_under_way).start()
try:
    plan(x, out=x)
except KeyboardInterrupt:
    print(x[-1, 1], (plan(np.repeat(delta, 5000, axis=0)) == 1).all())
"""
    assert output_of(PREAMBLE + script) == "0 True\n"


def test_a_gpu_refuses_a_forked_child_clearly(gpu):
    if gpu.arch == "host":
        pytest.skip("there is no GPU")
    script = """
on_gpu = nttforge.Context().plan(log_n=8)
if os.fork() == 0:
    try:
        on_gpu(delta)
    except nttforge.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "spawn" in output_of(PREAMBLE + script)
