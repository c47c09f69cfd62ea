"""A negative number is never taken for a word's bits, and each refusal's advice works."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import nttforge
from nttforge._words import Words, check_tensor

PRIMES = [2**64 - 2**32 + 1, 2**60 - 93, 2**32 - 5, 15 * 2**27 + 1]


def follow_advice(plan, x, p, **modules):
    with pytest.raises(nttforge.InvalidInput) as refusal:
        plan(x)
    advice = re.search("`(.*)`", str(refusal.value))[1]
    return plan(eval(advice, {"x": x, "p": p, **modules}))


@pytest.mark.parametrize("p", PRIMES)
@pytest.mark.parametrize("dtype", [np.int32, np.int64, object])
def test_numpy(gpu, p, dtype):
    plan = gpu.plan(modulus=p, log_n=1)
    y = follow_advice(plan, np.array([1, -2], dtype), p, numpy=np)
    assert y.tolist() == [p - 1, 3]


@pytest.mark.parametrize("p", PRIMES)
def test_cupy(gpu, p):
    cupy = pytest.importorskip("cupy")
    plan = gpu.plan(modulus=p, log_n=1)
    y = follow_advice(plan, cupy.array([1, -2]), p, cupy=cupy)
    assert y.tolist() == [p - 1, 3]


@pytest.mark.parametrize("p", PRIMES)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch(gpu, p, device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and gpu.arch == "host":
        pytest.skip("there is no GPU")
    plan = gpu.plan(modulus=p, log_n=1)
    y = follow_advice(plan, torch.tensor([1, -2], device=device), p, torch=torch)
    assert y.tolist() == [p - 1, 3]


def test_torch_keeps_signed_items_that_cannot_be_misread(gpu):
    torch = pytest.importorskip("torch")
    x = torch.tensor([5, 2], dtype=torch.int32)
    assert gpu.plan(field="babybear", log_n=1)(x).tolist() == [7, 3]


def stand_in_tensor(least):
    dtype = SimpleNamespace(is_signed=True, is_floating_point=False, is_complex=False)
    return SimpleNamespace(
        dtype=dtype, is_cuda=False, numel=lambda: 2, min=lambda: least
    )


def test_the_rule_for_tensors_without_torch(gpu):
    def words_of(field):
        return gpu.plan(field=field, log_n=1)._words

    assert words_of("goldilocks") == Words(64, are_filled=True)
    check_tensor(stand_in_tensor(0), words_of("babybear"), is_input=True)
    with pytest.raises(nttforge.InvalidInput, match="negative values"):
        check_tensor(stand_in_tensor(-2), words_of("babybear"), is_input=True)
    for is_input in True, False:
        with pytest.raises(nttforge.InvalidInput, match="need all of its bits"):
            check_tensor(stand_in_tensor(0), words_of("goldilocks"), is_input)
