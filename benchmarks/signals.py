"""Modelled cycles of filters, transforms and filter banks, beside published ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dfc
from benchmarks.designs import area

AIE, HLS, FAST = {"target": "aie"}, {"target": "hls"}, {"goal": "throughput"}


def within(cycles):
    return {"goal": "area", "max_interval": cycles}


def prototype(branches, taps):
    times = np.arange(branches * taps) - (branches * taps - 1) / 2
    half = np.sinc(times / branches) * np.hamming(branches * taps)
    return half + half[::-1]


def bank(branches, taps, kind="f32", receivers=()):
    bins = 'fft(polyphase(x, load("taps.npy")))'
    bins = bins if kind == "c64" else f"r{bins}[..., :{branches // 2}]"
    return f"input x: {kind}{[*receivers, branches]}\noutput y = {bins}", prototype(branches, taps), branches


def in_blocks(branches, taps, frames):
    filtered = f'reshape(polyphase(x, load("taps.npy"), {branches}), [{frames}, {branches}])'
    text = f"input x: f32[{frames * branches}]\noutput y = rfft({filtered})[:, :{branches // 2}]"
    return text, prototype(branches, taps), frames * branches


def rows():
    fir = 'input x: f32[1024]\noutput y = fir(x, load("taps.npy"))', np.arange(1, 17), 1024
    fft, lofar = ("input x: c64[1024]\noutput y = fft(x)", [0], 1024), bank(1024, 16)
    yield "Design", "Options", "Latency", "Interval", "MS/s", "Tiles or area", "Published"
    for name, (text, taps, block), options, published in [
        ("FIR, 16 taps, 1,024 samples", fir, AIE | FAST | {"max_tiles": 1}, "281 MS/s (AMD's library)"),
        ("FFT, 1,024 points", fft, AIE | FAST | {"max_tiles": 1}, "218 MS/s (AMD's library)"),
        ("FFT, 1,024 points", fft, AIE | FAST | {"max_tiles": 2}, "398 MS/s (AMD's library)"),
        ("LOFAR", lofar, AIE | within(6400), "200 MS/s on 10 tiles (van Wijhe)"),
        ("LOFAR", lofar, AIE | FAST | {"max_tiles": 10}, ""),
        ("LOFAR", lofar, AIE | FAST, ""),
        ("LOFAR, 8 frames in a block", in_blocks(1024, 16, 8), AIE | FAST, "16,000 MS/s on 384 tiles (van Wijhe)"),
        ("LOFAR, 80 receivers", bank(1024, 16, receivers=[80]), AIE | within(6400), "40 receivers (van Wijhe)"),
        ("A-MKID II", bank(2048, 4, "c64"), AIE | within(624), ""),
        ("Spectrometer, 65,536 branches", bank(65536, 4), AIE | within(10240), ""),
        ("FFT, 1,024 points", fft, HLS | within(1024), ""),
        ("FFT, 1,024 points", fft, HLS | FAST, ""),
        ("LOFAR", lofar, HLS | within(1024), ""),
        ("LOFAR", lofar, HLS | FAST, ""),
    ]:
        with TemporaryDirectory() as folder:
            np.save(Path(folder, "taps.npy"), np.asarray(taps, np.float32))
            Path(folder, "design.dfc").write_text(text)
            report = dfc.compile(Path(folder, "design.dfc"), **options).report
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
        latency, interval = report["latency_cycles"], report["interval_cycles"]
        yield (
            name,
            f"`{flags}`",
            latency,
            interval,
            round(block * report["clock_mhz"] / interval),
            area(report),
            published,
        )
