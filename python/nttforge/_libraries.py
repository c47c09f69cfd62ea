"""What differs between NumPy, CuPy and PyTorch. None is imported before its arrays appear."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ._words import Words, check_ndarray, check_tensor


@dataclass(frozen=True, slots=True)
class Library:
    export: Callable[[Any], object]
    """An array or its DLPack capsule. Streams need no ordering: the work goes on the current one."""
    stream: Callable[[Any], int]
    """The current stream on an array's device."""
    empty: Callable[[Any, Sequence[int]], Any]
    """A new array of this shape, like the given one."""
    workspace: Callable[[Any, int], object]
    """So many bytes beside an array, exported."""
    check_items: Callable[[Any, Words, bool], None]
    """Refuses an input (True) or an output whose items could be misread."""
    is_on_device: Callable[[Any], bool]


@cache
def _numpy() -> Library:
    import numpy

    conversion = "(x.astype(object) % p).astype(numpy.{})"

    return Library(
        export=lambda array: array,
        stream=lambda _: 0,
        empty=lambda like, shape: numpy.empty(shape, like.dtype),
        workspace=lambda _, size: numpy.empty(size, numpy.uint8),
        check_items=lambda array, words, _: check_ndarray(array, words, conversion),
        is_on_device=lambda _: False,
    )


@cache
def _cupy() -> Library:
    import cupy

    def export(array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def empty(like: Any, shape: Sequence[int], dtype: object = None) -> Any:
        with like.device:
            return cupy.ndarray(tuple(shape), dtype or like.dtype)

    # CuPy's pool knows a stream by its handle, which CUDA gives to a new stream while the work of a
    # destroyed one is pending. So a stream is kept for as long as it may be using a workspace.
    kept_streams: dict[int, Any] = {}

    def workspace(like: Any, size: int) -> object:
        stream = cupy.cuda.get_current_stream(like.device.id)
        is_destructible = isinstance(stream, cupy.cuda.Stream) and stream.ptr > 2
        if is_destructible and stream.ptr not in kept_streams:
            for handle, kept in list(kept_streams.items()):
                if not kept.is_capturing() and kept.done:
                    kept_streams.pop(handle, None)
            kept_streams[stream.ptr] = stream
        return export(empty(like, [size], cupy.uint8))

    conversion = "cupy.asarray((x.get().astype(object) % p).astype(cupy.{}))"

    return Library(
        export,
        stream=lambda array: cupy.cuda.get_current_stream(array.device.id).ptr,
        empty=empty,
        workspace=workspace,
        check_items=lambda array, words, _: check_ndarray(array, words, conversion),
        is_on_device=lambda _: True,
    )


@cache
def _torch() -> Library:
    import torch

    export = torch.utils.dlpack.to_dlpack

    def stream(tensor: Any) -> int:
        # As Triton does: torch.cuda.current_stream takes longer than a launch.
        device = tensor.get_device()
        return 0 if device < 0 else int(torch._C._cuda_getCurrentRawStream(device))

    return Library(
        export,
        stream,
        empty=lambda like, shape: like.new_empty(shape),
        workspace=lambda like, size: export(like.new_empty(size, dtype=torch.uint8)),
        check_items=check_tensor,
        is_on_device=lambda tensor: not tensor.is_cpu,
    )


def _library_for(array_type: type) -> Library:
    makers = {"numpy": _numpy, "cupy": _cupy, "torch": _torch}
    for base in array_type.__mro__:
        maker = makers.get(base.__module__.partition(".")[0])
        if maker and base.__name__ in ("ndarray", "Tensor"):
            return maker()
    raise TypeError(
        f"nttforge takes NumPy, CuPy and PyTorch arrays, not {array_type.__name__}"
    )


library_of: Callable[[type], Library] = cache(_library_for)
