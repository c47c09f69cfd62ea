import os

import pytest

import nttforge


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    os.environ["NTTFORGE_DB"] = str(tmp_path_factory.mktemp("db"))
    os.environ["NTTFORGE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    return nttforge.Context()
