"""Times `db import`, `merge` and `check` on 500,000 made-up RNS trials, and a long suite's loading."""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHIPPED = Path(__file__).resolve().parent.parent / "tuning_db/shipped/sm_90.jsonl"
TRIALS, ROWS = 500_000, 10_000


def trial_like(winner: dict[str, str], index: int, draw: random.Random) -> str:
    """As in a sweep, one pass differs from the winner's."""
    passes = winner["schedule"].split(" / ")
    changed = draw.randrange(len(passes))
    passes[changed] = re.sub(r" (registers|lds)=\S+", "", passes[changed])
    passes[changed] += f" registers={draw.randrange(24, 65)}"
    passes[changed] += f" lds={draw.choice(['padded', 'swizzled', 'linear'])}"
    changes = {"kind": "trial", "schedule": " / ".join(passes), "milliseconds": index}
    return json.dumps(winner | changes) + "\n"


def suite_row(index: int, draw: random.Random) -> str:
    return (
        f"row{index},--modulus-bits {draw.choice([50, 60])} --limbs {draw.randrange(2, 49)} "
        f"--ring negacyclic --log-n {draw.randrange(12, 18)} --batch {index + 1}\n"
    )


def main(program: str) -> None:
    draw = random.Random(1)
    winners = [
        json.loads(line) for line in SHIPPED.read_text().splitlines() if " rns" in line
    ]
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/trials", "w") as trials:
            trials.writelines(
                trial_like(draw.choice(winners), i, draw) for i in range(TRIALS)
            )
        with open(f"{folder}/suite", "w") as suite:
            suite.writelines(
                ["name,flags\n", *(suite_row(i, draw) for i in range(ROWS))]
            )
        for command in (
            "db import trials --db first",
            "db merge first --db second",
            "db check --db second",
            f"tune --arch host --suite suite --shard {ROWS}/{ROWS + 1} --db empty",
        ):
            start = time.perf_counter()
            subprocess.run([program, *command.split()], cwd=folder, check=True)
            print(f"{command}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
