"""Refits the cost model's constants to measured trials. docs/extending.md shows how to use it."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

Vector = NDArray[np.float64]

HEADER = Path(__file__).resolve().parent.parent / "generator/costs.hpp"
CONSTANT = re.compile(r"(?m)^  double (\w+) = ([0-9.e+-]+);")
OUTLIER = 0.1  # an error past this counts in proportion, and not squared
PULL = 0.3  # towards the old values, which keeps what the trials say nothing about


class Model:
    """The library's own cost model, through nttforge_predict."""

    def __init__(self, program: str, files: list[str]) -> None:
        self._process = subprocess.Popen(
            [program, *files], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.problems = self._read()
        if self.problems.size == 0:
            sys.exit("refit: there is no clean, measured trial to fit")

    def _read(self) -> Vector:
        assert self._process.stdout
        return np.array(self._process.stdout.readline().split(), dtype=np.float64)

    def errors(self, constants: Vector) -> Vector:
        """The logarithm of each trial's predicted over its measured time."""
        print(*constants, file=self._process.stdin, flush=True)
        return np.log(self._read())

    def accuracy(self, constants: Vector) -> str:
        errors = self.errors(constants)
        median = np.expm1(np.median(np.abs(errors)))
        return f"median error {median:.1%}, nine in ten within {np.expm1(np.quantile(np.abs(errors), 0.9)):.1%}"


def fit(model: Model, old: Vector) -> Vector:
    """Works on logarithms, so that every constant stays positive. Each problem counts alike."""
    _, problem, trials = np.unique(
        model.problems, return_inverse=True, return_counts=True
    )
    weights = np.sqrt(trials.mean() / trials[problem])

    def residuals(change: Vector) -> Vector:
        return np.concatenate(
            [weights * model.errors(old * np.exp(change)), PULL * change]
        )

    result = least_squares(
        residuals,
        np.zeros_like(old),
        loss="soft_l1",
        f_scale=OUTLIER,
        ftol=1e-4,
        max_nfev=30,
    )
    return np.array([float(f"{value:.3g}") for value in old * np.exp(result.x)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="build/bin/nttforge_predict")
    parser.add_argument("trials", nargs="+", help="from `nttforge db export --trials`")
    parser.add_argument(
        "--header", type=Path, default=HEADER, help="the constants to start from"
    )
    parser.add_argument(
        "--write", action="store_true", help="put the new constants in that file"
    )
    arguments = parser.parse_args()

    text = arguments.header.read_text()
    names, values = zip(*CONSTANT.findall(text), strict=True)
    old = np.array(values, dtype=np.float64)
    model = Model(arguments.program, arguments.trials)
    new = dict(zip(names, fit(model, old), strict=True))
    for name, before in zip(names, old, strict=True):
        print(f"{name:24}{before:10g}{new[name]:10g}")
    print(f"{model.problems.size} trials of {np.unique(model.problems).size} problems")
    print("before:", model.accuracy(old))
    print("after: ", model.accuracy(np.array(list(new.values()))))
    if arguments.write:
        arguments.header.write_text(
            CONSTANT.sub(lambda line: f"  double {line[1]} = {new[line[1]]:g};", text)
        )


if __name__ == "__main__":
    main()
