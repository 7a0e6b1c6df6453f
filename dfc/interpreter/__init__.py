"""What the ops mean, in NumPy: the reference for tests and test benches, and the constant folder."""

from dfc.interpreter import rnn as rnn  # registers its meanings
from dfc.interpreter import spatial as spatial  # registers its meanings
from dfc.interpreter.program import Interpreter, interpret

__all__ = ["Interpreter", "interpret"]
