"""CuPy and PyTorch, against the path for NumPy arrays."""

import numpy as np
import pytest

import nttforge

LOG_N = 16


@pytest.fixture(scope="module")
def plan(gpu):
    if gpu.arch == "host":
        pytest.skip("there is no GPU")
    return gpu.plan(log_n=LOG_N, batch=4, order="nn")  # in place, it needs a workspace


@pytest.fixture(scope="module")
def data():
    return np.random.default_rng(5).integers(
        2**63, size=(4, 1 << LOG_N), dtype=np.uint64
    )


def test_cupy_work_stays_in_the_order_of_the_current_stream(plan, data):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        source = cupy.asarray(data)
        x = cupy.zeros_like(source)
        cupy.sort(
            cupy.arange(1 << 26)
        )  # keeps the stream busy while the rest is enqueued
        x += source
        new = plan(x)
        assert plan(x, out=x) is x
        results = [new.get(stream), x.get(stream)]
    assert all(np.array_equal(result, plan(data)) for result in results)


def test_cupy_views_and_graphs(plan, data):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(data)[::2]
        y = cupy.zeros_like(x)
        stream.begin_capture()
        plan(x, out=y)
        graph = stream.end_capture()
        assert not y.any()
        graph.launch(stream)
        assert np.array_equal(y.get(stream), plan(data[::2]))


def test_cupy_streams_may_be_short_lived(gpu, plan):
    cupy = pytest.importorskip("cupy")
    two_legs = gpu.plan(log_n=LOG_N, batch=256, schedule="4,4+4,4 lag=192")
    inputs = [cupy.arange(i, i + (256 << LOG_N), dtype="u8") for i in range(20)]
    expected = [two_legs(x) for x in inputs]
    cupy.cuda.Device().synchronize()
    for x in inputs:
        with cupy.cuda.Stream(non_blocking=True):
            two_legs(x, out=x)
    cupy.cuda.Device().synchronize()
    assert all((x == y).all() for x, y in zip(inputs, expected, strict=True))


def test_a_cupy_graph_owns_its_workspace(gpu, plan, data):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(data)
        brief = gpu.plan(log_n=LOG_N, batch=4, schedule="4,4 / 4,4")
        stream.begin_capture()
        brief(x, out=x)
        graph = stream.end_capture()
        del brief
        unrelated = [cupy.zeros_like(x) for _ in range(8)]
        graph.launch(stream)
        assert not any(array.any() for array in unrelated)
        assert np.array_equal(x.get(stream), plan(data))


def test_torch_work_stays_in_the_order_of_the_current_stream(plan, data):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        source = torch.from_numpy(data.view(np.int64)).cuda()
        x = torch.zeros_like(source)
        torch.cuda._sleep(10**8)
        x += source
        x = x.view(torch.uint64)
        results = [plan(x).cpu(), plan(x, out=x).cpu()]
    results.append(plan(source.cpu().view(torch.uint64)))
    assert all(np.array_equal(y.numpy().view(np.uint64), plan(data)) for y in results)


def test_torch_captures_a_call_with_its_workspace(plan, data):
    torch = pytest.importorskip("torch")
    x = torch.zeros(data.shape, dtype=torch.uint64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        plan(x, out=x)
    x.copy_(torch.from_numpy(data))
    graph.replay()
    assert np.array_equal(x.cpu().numpy(), plan(data))


def test_arrays_on_the_wrong_device_are_refused(plan):
    torch = pytest.importorskip("torch")
    x = torch.zeros(1 << LOG_N, dtype=torch.uint64, device="cuda")
    with pytest.raises(nttforge.InvalidInput, match="plan is for another device"):
        nttforge.Context("host").plan(log_n=1)(x[:2])


def test_either_side_may_be_on_the_host(plan, data):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        there = plan(data, out=cupy.zeros(data.shape, data.dtype))
        back = plan(cupy.asarray(data), out=np.zeros_like(data))
        assert np.array_equal(there.get(), plan(data))
        assert np.array_equal(back, plan(data))


def test_items_on_the_device(gpu, data):
    cupy = pytest.importorskip("cupy")
    if gpu.arch == "host":
        pytest.skip("there is no GPU")
    plan = gpu.plan(log_n=LOG_N, order="nr")
    columns = [cupy.asarray(column) for column in data]
    plan.items((0, column, column) for column in columns)
    assert np.array_equal(cupy.stack(columns).get(), plan(data))
