from collections.abc import Callable, Sequence
from typing import Any, Literal

__version__: str

class Error(RuntimeError): ...
class InvalidInput(Error, ValueError): ...
class OutOfMemory(Error, MemoryError): ...

def ntt_primes(bits: int, count: int, log_n: int) -> list[int]: ...

class Plan:
    @property
    def schedule(self) -> str: ...
    @property
    def source(
        self,
    ) -> Literal["measured", "estimated", "nearest", "heuristic", "forced"]: ...
    @property
    def reason(self) -> str: ...
    @property
    def word_bits(self) -> int: ...
    @property
    def fills_words(self) -> bool: ...
    def output_shape(self, shape: Sequence[int], /) -> list[int]: ...
    def execute(
        self,
        first: object,
        second: object | None,
        out: object,
        limbs: Sequence[int] | None,
        shift: int | None,
        stream: int,
        allocate: Callable[[Any, int], object],
        like: object,
        /,
    ) -> None: ...
    def execute_items(
        self,
        items: list[tuple[int, object, object, object | None]],
        shift: int | None,
        stream: int,
        allocate: Callable[[Any, int], object],
        like: object,
        /,
    ) -> None: ...

class Context:
    def __init__(
        self,
        arch: str,
        device: str | None,
        database: str,
        cache: str,
        shipped_plans: bool,
        warn: Callable[[str], None],
        templates: str,
        /,
    ) -> None: ...
    @property
    def arch(self) -> str: ...
    def plans(self, wanted: list[tuple[dict[str, str], str]], /) -> list[Plan]: ...
    def pinned(self, size: int, /) -> Any: ...
