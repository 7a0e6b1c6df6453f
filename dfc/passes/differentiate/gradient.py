"""The loss's derivative in one tensor."""

from dataclasses import dataclass, replace
from typing import Self

from xdsl.ir import SSAValue

from dfc.passes.differentiate.editor import Editor


@dataclass(frozen=True)
class Guard:
    """Holds where `low < high`, or with `less` false, elsewhere."""

    low: SSAValue
    high: SSAValue
    less: bool = True


@dataclass(frozen=True)
class Gradient:
    """`value` where all the guards hold, and zero elsewhere.

    Selecting as late as possible keeps out the infinite slope of a branch that was not taken.
    """

    value: SSAValue
    guards: tuple[Guard, ...] = ()

    def where(self, guard: Guard) -> Self:
        return self if guard in self.guards else replace(self, guards=(*self.guards, guard))

    def unless(self, guards: tuple[Guard, ...]) -> Self:
        """Without these guards."""
        return replace(self, guards=tuple(guard for guard in self.guards if guard not in guards))

    def selected(self, b: Editor) -> SSAValue:
        value = self.value
        for guard in self.guards:
            value = b.map("if_less", guard.low, guard.high, *((value, 0) if guard.less else (0, value)))
        return value
