"""AMD's side of the module, on a stand-in for the HIP runtime."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nttforge

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The package, beside a runtime that lies where AMD's wheels put theirs."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(Path(nttforge.__file__).parent, folder / "nttforge")
    library = folder / "_rocm_sdk_core/lib/libamdhip64.so.7"
    library.parent.mkdir(parents=True)
    source = ROOT / "tests/support/fake_hip.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library], check=True)
    return folder


def output_of(site, script, **variables):
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=site,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_the_runtime_of_amds_wheels_is_found(site):
    script = "import nttforge; print(nttforge.Context('gfx1151').arch)"
    assert output_of(site, script, FAKE_HIP="gfx1151") == "gfx1151\n"


def test_a_cuda_array_is_refused_by_a_plan_on_hip(gpu, site):
    if not (ROOT / ".deps/rocm").exists():
        pytest.skip("set-up has not fetched hiprtc")
    script = """
import ctypes, os, numpy, nttforge
context = nttforge.Context("gfx1100")
os.environ["ROCM_PATH"] = os.environ["COMPILER"]
plan = context.plan(log_n=1)

x = numpy.zeros(2, numpy.uint64)
def posing_as_cuda():
    capsule = x.__dlpack__()
    pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    ctypes.c_int.from_address(pointer_of(capsule, b"dltensor") + 8).value = 2  # kDLCUDA
    return capsule
try:
    plan._core.execute(posing_as_cuda(), None, posing_as_cuda(), None, None, 0, print, x)
except nttforge.InvalidInput as error:
    print(error)
"""
    # With memory for its tables alone, the plan skips the check that the stand-in would fail.
    said = output_of(
        site, script, FAKE_HIP_ALLOCATIONS="1", COMPILER=str(ROOT / ".deps/rocm")
    )
    assert "on cuda device 0, and the plan is for another device" in said
