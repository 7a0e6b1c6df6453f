"""Modelled cycles of each AIEBLAS routine for 65,536 elements or 256-byte rows, and as a multiple of the port's."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import dfc
from dfc.frontends.aieblas.spec import ROUTINES

TYPES = ("float", "int32", "int16", "int8")


def rows():
    yield "Routine", *TYPES
    with TemporaryDirectory() as folder:
        path = Path(folder, "spec.json")
        for routine in ROUTINES:
            cells = []
            for dtype in TYPES:
                kernel = {"blas_op": routine, "user_name": routine, "type": dtype, "window_size": 256}
                path.write_text(json.dumps({"platform": "xilinx_vck5000_gen4x8_qdma_2_202220_1", "kernels": [kernel]}))
                report = dfc.compile(path, target="aie").report
                cells.append(f"{report['interval_cycles']:,} ({report['floor']['interval_ratio']:.2f})")
            yield f"`{routine}`", *cells
