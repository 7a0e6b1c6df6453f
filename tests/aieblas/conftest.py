"""One running design of all eight routines for each type, shared by the tests."""

from contextlib import ExitStack
from functools import cache

import pytest
from aieblas.specs import ROUTINES, compile_spec, kernel, spec


@pytest.fixture(scope="session")
def every_routine(tmp_path_factory):
    """Gives the spec, its design and a session."""
    with ExitStack() as sessions:

        def start(dtype):
            content = spec([kernel(op, dtype=dtype, vector_size=24) for op in ROUTINES])
            design = compile_spec(tmp_path_factory.mktemp(dtype), content)
            return content, design, sessions.enter_context(design.start())

        yield cache(start)
