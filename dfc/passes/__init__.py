"""One pass to a file or folder, and the named pipelines. The table imports a pass only when it is asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.passes import ModulePass


def _load(module: str, name: str) -> type[ModulePass]:
    return getattr(import_module(f"dfc.passes.{module}"), name)


PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    "dfc-import": partial(_load, "upstream", "ImportPass"),
    "dfc-differentiate": partial(_load, "differentiate", "DifferentiatePass"),
    "dfc-decompose": partial(_load, "decompose", "DecomposePass"),
    "dfc-fold": partial(_load, "fold", "FoldPass"),
    "dfc-fuse": partial(_load, "fuse", "FusePass"),
    "dfc-quantise": partial(_load, "quantise", "QuantisePass"),
    "dfc-tile": partial(_load, "tile", "TilePass"),
    "dfc-vectorize": partial(_load, "vectorize", "VectorizePass"),
    "dfc-place": partial(_load, "place", "PlacePass"),
    "dfc-size-fifos": partial(_load, "size_fifos", "SizeFifosPass"),
}

_PREPARE = ("dfc-import", "dfc-fold", "dfc-decompose", "dfc-fuse", "dfc-fold")
PIPELINES: dict[str, tuple[str, ...]] = {
    "dfc-prepare": _PREPARE,
    "dfc-aie": (*_PREPARE, "dfc-tile", "dfc-vectorize", "dfc-place", "dfc-size-fifos"),
    "dfc-hls": (*_PREPARE, "dfc-quantise", "dfc-tile", "dfc-vectorize", "dfc-size-fifos"),
}
