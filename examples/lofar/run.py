"""Compiles filter_bank.dfc for a sample rate, sends a tone through the emitted code, and checks where it lands."""

import argparse
import shutil
from pathlib import Path

import numpy as np

import dfc

BRANCHES, TAPS = 1024, 16
TOLERANCE = 1e-4


def prototype():
    """A windowed sinc, one subband wide, with a gain of 1."""
    time = np.arange(BRANCHES * TAPS) - (BRANCHES * TAPS - 1) / 2
    taps = np.sinc(time / BRANCHES) * np.kaiser(BRANCHES * TAPS, 9)
    return np.float32(taps / taps.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample-rate", type=float, default=200e6, help="samples a second")
    parser.add_argument("--tone", type=float, default=300.4, help="its frequency, in subbands")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/lofar"), help="folder to write")
    options = parser.parse_args()

    taps = prototype()
    options.output.mkdir(parents=True, exist_ok=True)
    np.save(options.output / "prototype.npy", taps)
    source = Path(shutil.copy(Path(__file__).with_name("filter_bank.dfc"), options.output))
    design = dfc.compile(source, target="aie", sample_rate=options.sample_rate)
    design.write(options.output / "aie")

    tone = 2 * np.cos(2 * np.pi * options.tone / BRANCHES * np.arange(taps.size))
    found = np.abs(design.run({"samples": tone.reshape(TAPS, BRANCHES)})["subbands"][-1])
    # Each subband is the prototype's response, moved to that subband's frequency.
    predicted = np.abs(np.fft.rfft(taps * tone)[: taps.size // 2 : TAPS])
    error = np.abs(found - predicted).max()

    report = design.report
    print(f"project: {options.output / 'aie'}")
    print(f"modelled: {report['samples_per_second'] / 1e6:,.0f} MS/s on {report['resources']['tiles']} tiles")
    for subband in np.argsort(found)[:-3:-1]:
        level, wanted = 20 * np.log10([found[subband], predicted[subband]])
        print(f"subband {subband}: {level:.2f} dB, where the prototype predicts {wanted:.2f} dB")
    print(f"largest error: {error:.1e}")
    if not error < TOLERANCE:
        raise SystemExit(f"the error is over {TOLERANCE}")


if __name__ == "__main__":
    main()
