"""Which items may stand for a plan's words, and how to convert those that may not."""

from dataclasses import dataclass
from typing import Any

from ._core import InvalidInput


@dataclass(frozen=True, slots=True)
class Words:
    bits: int
    are_filled: bool
    """Whether a reduced value may have its top bit set, and so pass for a negative number."""

    @property
    def are_wide(self) -> bool:
        return self.bits > 64

    @property
    def item_type(self) -> str:
        return f"uint{min(self.bits, 64)}"


def check_ndarray(array: Any, words: Words, conversion: str) -> None:
    """`conversion` has {} where the item type goes. It must not pass through floats."""
    dtype = array.dtype
    if dtype.kind == "u":
        if not dtype.isnative:
            raise InvalidInput("an array is not in this machine's byte order")
        return
    message = f"an array holds {dtype}, and must hold unsigned integers"
    if words.are_wide:
        message += f", {words.bits // 64} of 64 bits for each element"
    elif dtype.kind in "iO":
        message += f": with p the modulus, use `{conversion.format(words.item_type)}`"
    raise InvalidInput(message)


def check_tensor(tensor: Any, words: Words, is_input: bool) -> None:
    """Signed items are taken where they cannot be misread, since PyTorch has little else."""
    dtype = tensor.dtype
    if (
        not dtype.is_signed
        or dtype.is_floating_point
        or dtype.is_complex
        or words.are_wide
    ):
        return
    if words.are_filled:
        raise _refusal("is signed, and this plan's values need all of its bits", words)
    if not is_input or tensor.numel() == 0:
        return
    if tensor.is_cuda and _is_capturing():
        raise _refusal(
            "is signed, and a graph cannot check it for negative values", words
        )
    if tensor.min() < 0:
        raise _refusal("holds negative values", words)


def _is_capturing() -> bool:
    import torch

    return bool(torch.cuda.is_current_stream_capturing())


def _refusal(fault: str, words: Words) -> InvalidInput:
    unsigned = f"torch.{words.item_type}"
    conversion = (
        f"torch.where(x < 0, x + (p - 2**64), x).view({unsigned})"
        if words.are_filled and words.bits == 64
        else f"(x.long() % p).to({unsigned})"
    )
    return InvalidInput(
        f"a tensor {fault}: with p the modulus, use `{conversion}`, "
        f"or x.view({unsigned}) if it already holds the words' bits"
    )
