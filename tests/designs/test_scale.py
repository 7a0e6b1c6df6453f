"""Designs with many AI Engine tasks of one kind, or with more ports than fit at full width."""

import numpy as np

import dfc
from dfc.dialects import stream

CHANNEL, ROWS = "!stream.channel<vector<8xf32>>", "tensor<2x8xf32>"


def scalers(factors, kind):
    """Tiled IR with a task for each row of x, which it multiplies by the value that `factors` defines for it."""
    count = len(factors)
    whole = f"tensor<{count}x2x8xf32>"
    head = ['stream.target {kind = "aie"}', f'%x = la.input "x" : {whole}']
    head.append(f'%w = la.param "w" <f32[{count}, 2, 8] "{"00" * 64 * count}"> : {whole}')
    body = []
    for n, factor in enumerate(factors):
        share = f"by <i32[2, 8] {16 * n} + [8, 1]> : ({whole}) -> {ROWS}"
        values = f"la.reindex %w {share}" if factor is None else f"la.constant <f32[2, 8] {factor.tolist()}> : {ROWS}"
        head += [f'%{end}{n} = stream.channel "{end}{n}" "{kind}" : {CHANNEL}' for end in ("in", "out")]
        body.append(f"""
            %x{n} = la.reindex %x {share}
            stream.send %in{n}, %x{n} : {CHANNEL}, {ROWS}
            stream.task "scale{n}" {{
              %u = stream.receive %in{n} : {CHANNEL} -> {ROWS}
              %v = {values}
              %r = la.generic "mul" [2, 8] "ij,ij"(%u, %v) unroll [1, 8] : ({ROWS}, {ROWS}) -> {ROWS} {{
              ^bb0(%a: f32, %b: f32):
                %c = la.map "mul"(%a, %b) : (f32, f32) -> f32
                la.yield %c : f32
              }}
              stream.send %out{n}, %r : {CHANNEL}, {ROWS}
            }}
            %y{n} = stream.receive %out{n} : {CHANNEL} -> {ROWS}""")
    results, types = ", ".join(f"%y{n}" for n in range(count)), ", ".join([ROWS] * count)
    tail = [f"%y = la.reindex {results} by <i32[{count}, 2, 8] 0 + [16, 8, 1]> : ({types}) -> {whole}"]
    return "\n".join([*head, *body, *tail, f'la.output "y" %y : {whole}'])


def test_copies_keep_their_own_data_and_extra_ports_are_narrow(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "tiled.mlir"
    constants = rng.integers(1, 9, (77, 16)) / 4
    constants[7] = constants[3]
    path.write_text(scalers([*constants, *[None] * 3], "stream"))
    design = dfc.compile(path, target="aie")
    tasks, channels = stream.tasks_of(design.module), stream.channels_of(design.module)
    assert [task.label.data for task in tasks if task.like is None] == ["scale0", "scale77"]
    assert sum(name.endswith(".cc") for name in design.files) == 2
    assert sum("weights/scale" in name for name in design.files) == 76

    narrow = [channel.label.data for channel in channels if channel.narrow is not None]
    assert narrow == ["in78", "in79"]
    assert f'create("{narrow[0]}", plio_64_bits' in design.files["src/graph.h"].decode()
    assert len(design.files[f"data/{narrow[0]}.txt"].splitlines()[0].split()) == 2

    x, w = rng.standard_normal((3, 80, 2, 8), np.float32), rng.standard_normal((80, 2, 8), np.float32)
    with design.start() as session:
        session.load({"w": w})
        got = session.run({"x": x})["y"]
    np.testing.assert_array_equal(got, x * np.vstack([constants.reshape(-1, 2, 8), w[77:]]).astype(np.float32))

    path.write_text(str(design.module))
    assert str(dfc.load(path)) == str(design.module)


def test_a_narrow_port_is_timed_at_half_the_rate(tmp_path):
    def interval(text):
        (tmp_path / "tiled.mlir").write_text(text)
        return dfc.compile(tmp_path / "tiled.mlir", target="aie").report["interval_cycles"]

    text = scalers([None], "buffer").replace("2x8x", "64x8x").replace("2, 8]", "64, 8]").replace("00" * 64, "00" * 2048)
    assert 512 <= interval(text) < 560
    assert 1024 <= interval(text.replace('"in0" "buffer"', '"in0" "buffer" narrow')) < 1080
