"""The arguments that concern training."""

import argparse
from pathlib import Path

from dfc.support.training import LOSSES


def add_design_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--train", action="store_true", help="add batch gradient descent; the host can then also replace the weights")
    add("--loss", choices=LOSSES, help=f"what training minimises (default: {LOSSES[0]})")
    add("--freeze", action="append", default=[], metavar="WEIGHT", help="do not train this weight")
    add("--fit", action="append", default=[], metavar="OUTPUT", help="give labels for these outputs alone")
    add("--no-masks", action="store_true", help="leave out the run-time choice of a smaller network")
    add("--layers", action=argparse.BooleanOptionalAction, help="export hidden layers (default: for hls, not for aie)")


def _size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NAME=N")
    return name, int(size)


def _add_network_options(group: argparse._ArgumentGroup) -> None:  # pyright: ignore[reportPrivateUsage]
    add, kept = group.add_argument, "use only the first N elements of an input, an output or a layer"
    add("--size", type=_size, action="append", default=[], metavar="NAME=N", help=kept)
    add("--bypass", action="append", default=[], metavar="LAYER", help="skip a hidden layer")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a design compiled with --train")
    _add_network_options(group)
    group.add_argument("--layers", action="store_true", help="also write the activations of the hidden layers")


def add_train_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="DIR", help="a project compiled with --train")
    add("--input", type=Path, required=True, metavar="X.npz", help="one array of samples for each input")
    add("--labels", type=Path, required=True, metavar="Y.npz", help="the wanted values or class numbers of each output")
    add("--epochs", type=int, required=True, metavar="E")
    add("--batch-size", type=int, required=True, metavar="M")
    add("--learning-rate", type=float, required=True, metavar="R")
    add("--shuffle", type=int, metavar="SEED", help="a new order for each epoch (default: the file's)")
    add("--params", type=Path, action="append", default=[], metavar="FILE", help="weights to start from, .npz or .onnx")
    add("-o", "--output", type=Path, required=True, metavar="TRAINED.onnx", help="or .npz, for the weights alone")
    add("--stats", type=Path, metavar="STATS.json", help="count transfers and vector instructions")
    _add_network_options(parser.add_argument_group("a smaller network"))
