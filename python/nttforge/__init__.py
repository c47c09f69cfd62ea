"""Number-theoretic transforms on GPUs, for NumPy, CuPy and PyTorch arrays."""

import logging
import os
from collections.abc import Iterable, Sequence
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
    ) -> Array:
        """Transforms `array`, or multiplies it by `other`, into `out` or a new array.

        The shape is (batch, n), (batch, limbs, n) for RNS, or (n, batch) if interleaved. Any
        batch will do. `limbs` says which of the plan's moduli the array holds.

        Work on a GPU's arrays is enqueued on their library's current stream.
        """
        library = library_of(type(array))
        export = library.export
        for given in other, out:
            if given is not None and library_of(type(given)) is not library:
                raise TypeError("the arrays of a call must all be of one library")
        library.check_items(array, self._words, True)
        if other is not None:
            library.check_items(other, self._words, True)
        if out is not None:
            library.check_items(out, self._words, False)
        result: Array = (
            library.empty(array, self._core.output_shape(array.shape))
            if out is None
            else out
        )
        self._core.execute(
            export(array),
            None if other is None else export(other),
            export(result),
            limbs,
            library.stream(array),
            library.workspace,
            array,
        )
        return result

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
        op: Literal["forward", "inverse", "lde", "multiply"] | None = None,
        ring: Literal["cyclic", "negacyclic"] | None = None,
        order: Literal["nn", "nr", "rn", "rr"] | None = None,
        root: int | Iterable[int] | None = None,
        shift: int | None = None,
        log_blowup: int | None = None,
        lde_from: Literal["coefficients", "evaluations"] | None = None,
        layout: Literal["contiguous", "interleaved"] | None = None,
        form: Literal["plain", "montgomery"] | None = None,
        convention: Convention | None = None,
        schedule: str = "",
    ) -> Plan:
        """Takes the command line's problem flags, and compiles whatever is not cached."""
        flags = {
            "--" + name.replace("_", "-"): _flag_text(value)
            for name, value in locals().items()
            if value is not None and name not in ("self", "schedule")
        }
        return Plan(self._core.plan(flags, schedule))


def _flag_text(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return str(value)
