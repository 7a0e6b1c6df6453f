"""Compiles the controller for both targets, and closes the loop around each in the emulator."""

import sys
from pathlib import Path

import numpy as np
from control import compile_controller

HERE = Path(__file__).parent
TURNS = 100

for target, device in (("aie", None), ("hls", HERE / "board.toml")):
    design = compile_controller(HERE / "orbit.mlir", target, device)
    design.write(Path(sys.argv[1] if sys.argv[1:] else "out/orbit") / target)
    position = offset = np.linspace(-0.9, 0.9, 16)
    with design.start() as session:
        for _ in range(TURNS):
            position = offset + session.step({"position": position})["kick"]
    print(
        f"{design.report['device']}: {design.report['latency_cycles']} cycles, modelled;"
        f" the largest offset fell from {abs(offset).max():.2g} to {abs(position).max():.2g} in {TURNS} turns"
    )
