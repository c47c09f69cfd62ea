import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nttforge

GOLDILOCKS = 2**64 - 2**32 + 1
BABYBEAR = 15 * 2**27 + 1
BN254 = 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001


def evaluate(coefficients, p, generator, points=None, shift=1):
    points = points or len(coefficients)
    root = pow(generator, (p - 1) // points, p)
    return [
        sum(
            int(c) * pow(shift * pow(root, k, p), j, p)
            for j, c in enumerate(coefficients)
        )
        % p
        for k in range(points)
    ]


def draw(p, shape, dtype=np.uint64):
    return np.random.default_rng(3).integers(p, size=shape, dtype=dtype)


@pytest.fixture(scope="module")
def forward(gpu):
    return gpu.plan(log_n=3, batch=2)


def test_any_batch_and_a_flat_array_match_the_definition(forward):
    x = draw(GOLDILOCKS, (2, 3, 8))
    before = x.copy()
    y = forward(x)
    assert y.tolist() == [[evaluate(f, GOLDILOCKS, 7) for f in pair] for pair in x]
    assert np.array_equal(x, before)
    assert np.array_equal(forward(x[0, 0]), y[0, 0])
    assert np.array_equal(forward(x[0, :2].ravel()), y[0, :2].ravel())


def test_a_view_is_transformed_in_place_and_its_gaps_are_kept(forward):
    x = draw(GOLDILOCKS, (3, 11))
    expected = np.hstack([forward(x[:, :8].copy()), x[:, 8:]])
    view = x[:, :8]
    assert forward(view, out=view) is view
    assert np.array_equal(x, expected)


def test_an_lde_extends_the_columns_of_a_matrix(gpu):
    lde = gpu.plan(field="babybear", log_n=3, op="lde", shift=31, layout="interleaved")
    x = draw(BABYBEAR, (8, 5), np.uint32)[:, 1:4]
    assert lde(x).T.tolist() == [evaluate(f, BABYBEAR, 31, 16, 31) for f in x.T]


def test_a_wide_element_takes_the_last_axis(gpu):
    x = draw(2**60, (4, 4))
    y = gpu.plan(field="bn254", log_n=2)(x)

    def numbers(words):
        return [int.from_bytes(row.tobytes(), "little") for row in words]

    assert numbers(y) == evaluate(numbers(x), BN254, 5)


def test_a_call_picks_limbs_and_refuses_values_out_of_range(gpu):
    basis = nttforge.ntt_primes(40, 3, 2)
    multiply = gpu.plan(modulus=basis, log_n=2, op="multiply", convention="seal")
    a = np.array([[[1, 2, 3, 4]] * 2], np.uint64)
    x = np.array([[[0, 1, 0, 0]] * 2], np.uint64)
    product = multiply(a, x, limbs=[2, 0])
    assert product.tolist() == [[[basis[2] - 4, 1, 2, 3], [basis[0] - 4, 1, 2, 3]]]
    x[0, 1, 2] = basis[0]
    with pytest.raises(
        ValueError, match="second input, byte 48, value 7: .* out of range"
    ):
        multiply(a, x, out=a, limbs=[2, 0])
    assert a.tolist() == [[[1, 2, 3, 4]] * 2]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(8), "unsigned integers"),
        (np.arange(8), "unsigned integers"),
        (np.zeros(8, np.uint32), "32-bit items"),
        (np.zeros(24, np.uint64), r"shape \(24\); the plan takes \(batch, 8\)"),
        (np.zeros((8, 8), np.uint64).T, "C order"),
        (np.zeros((2, 8), np.uint64)[::-1], "C order"),
        (np.zeros((0, 7), np.uint64), r"shape \(0, 7\)"),
        (np.zeros(8, object), "holds object, and must hold unsigned integers"),
        (np.zeros(8, "u8,u1")["f0"], "aligned array|C order"),
        (np.zeros((), np.uint64), r"shape \(\)"),
    ],
)
def test_an_unsuitable_array_is_refused(forward, array, cause):
    with pytest.raises(nttforge.InvalidInput, match=cause):
        forward(array)


def test_an_unsuitable_call_is_refused(gpu, forward):
    x = np.zeros((2, 8), np.uint64)
    with pytest.raises(TypeError, match="not list"):
        forward([0] * 8)
    with pytest.raises(nttforge.InvalidInput, match="batch of 2"):
        forward(x, out=x[:1])
    with pytest.raises(nttforge.InvalidInput, match="only multiply"):
        forward(x, x)
    with pytest.raises(nttforge.InvalidInput, match="not an odd prime"):
        gpu.plan(modulus=15, log_n=1)
    with pytest.raises(nttforge.InvalidInput, match="need the operation lde"):
        gpu.plan(log_n=1, log_blowup=1)
    with pytest.raises(nttforge.InvalidInput, match="`device`"):
        nttforge.Context(device=-1)
    with pytest.raises(nttforge.InvalidInput, match="read-only"):
        forward(x, out=np.frombuffer(x.tobytes(), np.uint64))
    with pytest.raises(nttforge.InvalidInput, match="byte order"):
        forward(x.astype(">u8"))


def test_an_empty_call_does_nothing(gpu, forward):
    assert forward(np.zeros((0, 8), np.uint64)).shape == (0, 8)
    lde = gpu.plan(log_n=3, batch=4, op="lde", layout="interleaved")
    matrix = np.ones((16, 4), np.uint64)
    assert lde(matrix[:8, :0]).shape == (16, 0)
    lde(matrix[:8, :0], out=matrix[:, :0])
    assert (matrix == 1).all()
    basis = gpu.plan(modulus=[17, 97], log_n=2)
    assert basis(np.zeros((3, 0, 4), np.uint32), limbs=[]).shape == (3, 0, 4)
    with pytest.raises(nttforge.InvalidInput, match="shape"):
        basis(np.zeros((3, 2, 4), np.uint32), limbs=[])
    with pytest.raises(nttforge.InvalidInput, match="sequence of indices"):
        basis(np.zeros((3, 1, 4), np.uint32), limbs=[-1])


def test_threads_share_a_plan(forward):
    arrays = list(draw(GOLDILOCKS, (16, 40, 8)))
    with ThreadPoolExecutor(8) as pool:
        assert np.array_equal(
            list(pool.map(forward, arrays)), forward(np.array(arrays))
        )


def test_trouble_goes_to_the_logger_alone(gpu, tmp_path, caplog, capfd):
    (tmp_path / f"{gpu.arch}.db").write_text("not a database")
    with caplog.at_level(logging.WARNING, "nttforge"):
        nttforge.Context(database=tmp_path).plan(log_n=3, batch=2)
    assert f"{gpu.arch}.db" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_the_command_tunes_a_plan_that_the_module_uses(tmp_path):
    tune = ["tune", "--log-n", "4", "--budget", "1s", "--db"]
    subprocess.run([sys.executable, "-m", "nttforge", *tune, tmp_path], check=True)
    plan = nttforge.Context(database=tmp_path).plan(log_n=4)
    x = draw(GOLDILOCKS, 16)
    assert plan.source == "measured"
    assert plan(x).tolist() == evaluate(x, GOLDILOCKS, 7)


def test_the_example_runs():
    example = Path(__file__).parents[2] / "examples/convolution.py"
    run = subprocess.run(
        [sys.executable, example], capture_output=True, text=True, check=True
    )
    assert run.stdout.startswith("multiplied 10 pairs")
    assert run.stderr == ""
