import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PREDICT = os.environ.get("NTTFORGE_PREDICT")


@pytest.mark.skipif(not PREDICT, reason="NTTFORGE_PREDICT does not name the program")
def test_a_refit_mends_a_constant_that_is_far_off(tmp_path):
    header = tmp_path / "costs.hpp"
    stock = (ROOT / "generator/costs.hpp").read_text()
    header.write_text(re.sub(r"carry_weight = [0-9.]+", "carry_weight = 3", stock))
    winners = ROOT / "tuning_db/shipped/sm_90.jsonl"
    command = [
        ROOT / "scripts/refit.py",
        PREDICT,
        winners,
        "--header",
        header,
        "--write",
    ]
    output = subprocess.check_output([sys.executable, *command], text=True)

    before, after = map(float, re.findall(r"nine in ten within ([0-9.]+)%", output))
    assert after < before / 3
    weight = float(re.search(r"carry_weight = ([0-9.]+)", header.read_text())[1])
    assert 0.7 < weight < 1.3
    assert header.read_text().count("double") == stock.count("double")
