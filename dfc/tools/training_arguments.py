"""The arguments that concern training."""

import argparse

from dfc.support.training import LOSSES


def add_design_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--train", action="store_true", help="add batch gradient descent; the host can then also replace the weights")
    add("--loss", choices=LOSSES, help=f"what training minimises (default: {LOSSES[0]})")
    add("--freeze", action="append", default=[], metavar="WEIGHT", help="do not train this weight")
    add("--fit", action="append", default=[], metavar="OUTPUT", help="give labels for these outputs alone")
    add("--no-masks", action="store_true", help="leave out the run-time choice of a smaller network")
    add("--no-layers", action="store_true", help="leave out the export of hidden layers")
