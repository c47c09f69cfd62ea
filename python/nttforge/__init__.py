"""Number-theoretic transforms on GPUs, for NumPy, CuPy and PyTorch arrays."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any, Literal, TypeVar

from . import _core
from ._core import Error, InvalidInput, OutOfMemory, __version__, ntt_primes
from ._libraries import library_of
from ._words import Words

__all__ = [
    "Context",
    "Error",
    "InvalidInput",
    "OutOfMemory",
    "Plan",
    "__version__",
    "ntt_primes",
]

Array = TypeVar("Array", bound=Any)
Layout = Literal["contiguous", "interleaved"]
Convention = Literal[
    "plonky3",
    "plonky2",
    "winterfell",
    "risc0",
    "arkworks",
    "gnark",
    "seal",
    "openfhe",
    "lattigo",
]

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())


def _guide(*arrays: Any) -> Any:
    """The array whose stream a call follows: the first that is on a GPU, else the first."""
    on_device = (
        a for a in arrays if a is not None and library_of(type(a)).is_on_device(a)
    )
    return next(on_device, arrays[0])


class Plan:
    """Code and tables for one problem, from `Context.plan`. Threads may share it."""

    def __init__(self, core: _core.Plan) -> None:
        self._core = core
        self.schedule = core.schedule
        self.source = core.source
        self.reason = core.reason
        self._words = Words(core.word_bits, core.fills_words)

    def __call__(
        self,
        array: Array,
        other: Array | None = None,
        /,
        *,
        out: Array | None = None,
        limbs: Sequence[int] | None = None,
        shift: int | None = None,
    ) -> Array:
        """Transforms `array`, or multiplies it by `other`, into `out` or a new array.

        The shape is (batch, n), (batch, limbs, n) for RNS, or (n, batch) if interleaved. Any
        batch will do. `limbs` says which of the plan's moduli the array holds. `shift` needs a
        plan made with shift_from="call".

        Work on a GPU's arrays is enqueued on their library's current stream. If any array is on
        the host, the call returns when the work is done.
        """
        library = library_of(type(array))
        result: Array = (
            library.empty(array, self._core.output_shape(array.shape))
            if out is None
            else out
        )
        guide = array if library.is_on_device(array) else _guide(result, other)
        library = library_of(type(guide))
        self._core.execute(
            self._export(array, guide, True),
            None if other is None else self._export(other, guide, True),
            self._export(result, guide, False),
            limbs,
            shift,
            library.stream(guide),
            library.workspace,
            guide,
        )
        return result

    def items(
        self, items: Iterable[tuple[Any, ...]], /, *, shift: int | None = None
    ) -> None:
        """Transforms each (limb, input, output) in one call. A product's have a second input last."""
        given = [(*item, None)[:4] for item in items]
        if not given:
            return
        guide = _guide(*(array for item in given for array in item[1:3]))
        library = library_of(type(guide))
        exported = [
            (
                limb,
                self._export(first, guide, True),
                self._export(out, guide, False),
                None if second is None else self._export(second, guide, True),
            )
            for limb, first, out, second in given
        ]
        self._core.execute_items(
            exported, shift, library.stream(guide), library.workspace, guide
        )

    def _export(self, array: Any, guide: Any, is_input: bool) -> object:
        library = library_of(type(array))
        if (
            type(array) is not type(guide)
            and library.is_on_device(array)
            and library is not library_of(type(guide))
        ):
            raise TypeError("a call's arrays on the GPU must all be of one library")
        library.check_items(array, self._words, is_input)
        return library.export(array)

    def __repr__(self) -> str:
        return f"<nttforge.Plan {self.schedule!r}, {self.source}>"


class Context:
    """One device: by default the current GPU, else the CPU. Threads may share it.

    Trouble that it works around, such as a damaged database, goes to the "nttforge" logger.
    """

    def __init__(
        self,
        arch: str = "",
        *,
        device: int | None = None,
        database: str | os.PathLike[str] = "",
        cache: str | os.PathLike[str] = "",
        shipped_plans: bool = True,
        templates: str | os.PathLike[str] = "",
    ) -> None:
        self._core = _core.Context(
            arch,
            None if device is None else str(device),
            os.fspath(database),
            os.fspath(cache),
            shipped_plans,
            _log.warning,
            os.fspath(templates),
        )
        self.arch = self._core.arch

    def plan(
        self,
        *,
        log_n: int,
        field: str | None = None,
        modulus: int | Iterable[int] | None = None,
        modulus_bits: int | None = None,
        limbs: int | None = None,
        word_bits: Literal[32, 64] | None = None,
        input_bound: Literal[1, 2, 4] | None = None,
        batch: int | None = None,
        op: Literal["forward", "inverse", "lde", "multiply", "reorder"] | None = None,
        ring: Literal["cyclic", "negacyclic"] | None = None,
        order: Literal["nn", "nr", "rn", "rr"] | None = None,
        root: int | Iterable[int] | None = None,
        shift: int | None = None,
        log_blowup: int | None = None,
        lde_from: Literal["coefficients", "evaluations"] | None = None,
        layout: Layout | None = None,
        form: Literal["plain", "montgomery"] | None = None,
        convention: Convention | None = None,
        in_layout: Layout | None = None,
        out_layout: Layout | None = None,
        in_length: int | None = None,
        cosets: int | range | None = None,
        shift_from: Literal["plan", "call"] | None = None,
        in2_from: Literal["coefficients", "evaluations"] | None = None,
        in2_batch: Literal["own", "shared"] | None = None,
        schedule: str = "",
    ) -> Plan:
        """Takes the command line's problem flags, and compiles whatever is not cached."""
        keywords = {name: value for name, value in locals().items() if name != "self"}
        return self.plans([keywords])[0]

    def plans(self, problems: Iterable[Mapping[str, Any]], /) -> list[Plan]:
        """Makes a plan for each dictionary of `plan`'s keywords, side by side."""
        wanted = [
            (_flags(problem), problem.get("schedule", "")) for problem in problems
        ]
        return [Plan(core) for core in self._core.plans(wanted)]

    def pinned(self, shape: int | Sequence[int], dtype: Any) -> Any:
        """An empty NumPy array that the GPU copies to and from directly."""
        import numpy

        count = prod(numpy.atleast_1d(shape).tolist())
        return (
            self._core.pinned(count * numpy.dtype(dtype).itemsize)
            .view(dtype)
            .reshape(shape)
        )


def _flags(problem: Mapping[str, Any]) -> dict[str, str]:
    for name in problem.keys() - Context.plan.__annotations__.keys():
        raise TypeError(f"a plan has no keyword {name!r}")
    return {
        "--" + name.replace("_", "-"): _flag_text(name, value)
        for name, value in problem.items()
        if value is not None and name != "schedule"
    }


def _flag_text(name: str, value: object) -> str:
    if name == "cosets" and isinstance(value, range):
        if not value or value.step != 1:
            raise InvalidInput(
                "`cosets` must be a range with a step of 1, and not empty"
            )
        return f"{value[0]}..{value[-1]}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return str(value)
