import numpy as np
import pytest

import nttforge


@pytest.fixture(scope="module")
def context():
    return nttforge.Context()


def words(*rows):
    return np.array(rows, np.uint32)


def test_a_call_brings_its_own_shift(context):
    plan = context.plan(modulus=17, log_n=2, batch=1, shift_from="call")
    assert plan(words(0, 1, 0, 0), shift=3).tolist() == [3, 5, 14, 12]
    assert plan(words(0, 1, 0, 0), shift=1).tolist() == [1, 13, 16, 4]
    with pytest.raises(nttforge.InvalidInput, match="not an unsigned"):
        plan(words(0, 1, 0, 0), shift=-1)


def test_items_have_their_own_limbs_and_arrays(context):
    plan = context.plan(modulus=[17, 97], log_n=1)
    shared, own = words(1, 2), words(5, 3)
    outputs = np.zeros((2, 2), np.uint32)
    plan.items([(1, shared, outputs[0]), (0, shared, outputs[1]), (1, own, own)])
    assert outputs.tolist() == [[3, 96], [3, 16]]
    assert own.tolist() == [8, 2]
    with pytest.raises(nttforge.InvalidInput, match="overlaps"):
        plan.items([(0, shared, own), (1, shared, own)])
    assert own.tolist() == [8, 2]


def test_each_side_has_its_own_shape(context):
    small = {"modulus": 17, "log_n": 2, "batch": 2}
    columns, rows, cosets, product = context.plans(
        [
            small | {"op": "reorder", "in_layout": "interleaved"},
            small | {"out_layout": "interleaved", "in_length": 2},
            small | {"op": "lde", "cosets": range(2)},
            small
            | {"op": "multiply", "in2_from": "evaluations", "in2_batch": "shared"},
        ]
    )
    matrix = np.arange(8, dtype=np.uint32).reshape(4, 2)
    assert (columns(matrix) == matrix.T).all()
    assert rows(words([1, 1], [0, 1])).T.tolist() == [[2, 14, 0, 5], [1, 13, 16, 4]]
    assert cosets(words([0, 1, 0, 0])).tolist() == [[[1, 13, 16, 4]], [[9, 15, 8, 2]]]
    x = words(1, 16, 13, 4)
    assert product(words([1, 2, 3, 4], [5, 6, 7, 8]), x).tolist() == [
        [4, 1, 2, 3],
        [8, 5, 6, 7],
    ]
    with pytest.raises(TypeError, match="no keyword 'logn'"):
        context.plans([{"logn": 3}])


def test_pinned_arrays_are_numpy_arrays(context):
    data = context.pinned((1, 2), np.uint32)
    data[:] = [1, 2]
    context.plan(modulus=17, log_n=1, batch=1)(data, out=data)
    assert data.tolist() == [[3, 16]]
