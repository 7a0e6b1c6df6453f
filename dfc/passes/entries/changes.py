"""What an update changes: the arrays that hold totals, and those that hold copies of the params they adjust."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from dfc.analysis.expression import Expr, call, literal
from dfc.dialects import kernel, la, stream
from dfc.dialects.common import dtype_of, ops_in, shape_of
from dfc.dialects.la.training import Storage, is_total
from dfc.dialects.locations import describe
from dfc.support.arrays import PAD, Array
from dfc.support.errors import SourceError


@dataclass(eq=False)
class Share:
    """An array, with the number in `Storage` of each of its elements."""

    task: stream.TaskOp
    array: kernel.ArrayOp
    table: Array
    filled: Array
    """Where it holds anything at all, stored or not."""


@dataclass(eq=False)
class Rule:
    """What becomes of one total."""

    total: SSAValue
    value: SSAValue
    param: SSAValue | None
    """The param that `value` is added to; None if it is the loss."""


def rules_of(update: la.UpdateOp) -> dict[SSAValue, Rule]:
    """By total. Raises SourceError for an update that the device cannot do."""
    block, rules = update.body.block, dict[SSAValue, Rule]()
    assert block.last_op is not None
    ends = [(op, op.change, op.param) for op in ops_in(block, la.AdjustOp)]
    for op, value, param in [*ends, (block.last_op, block.last_op.operands[0], None)]:
        totals = _totals_in(value)
        total = totals.pop() if len(totals) == 1 else None
        if total is None or total in rules or shape_of(total) != shape_of(value):
            cause = f"{op.name} must take an element-wise function of one total, which nothing else reads"
            raise SourceError(cause, describe(op.location))
        rules[total] = Rule(total, value, param)
    return rules


def factor(rate: Expr, count: Expr) -> Expr:
    return call("neg", rate) / count


def _totals_in(value: SSAValue) -> set[SSAValue]:
    op = value.owner
    if isinstance(op, la.MapOp):
        return {total for operand in op.inputs for total in _totals_in(operand)}
    if isinstance(op, la.TotalOp):
        return {value}
    if isinstance(op, Block) or (isinstance(op, la.ConstantOp) and op.value.array.size == 1):
        return set()
    raise SourceError("la.update can compute only with la.map and scalar constants", describe(op.location))


class Changes:
    def __init__(self, module: ModuleOp, update: la.UpdateOp) -> None:
        self.storage, self.location, self._update = Storage(module), update.location, update
        self.totals: list[Share] = []
        self.copies: list[Share] = []
        self.factors: list[Share] = []
        self.loaded: list[kernel.ArrayOp] = []
        """All that depend on params, trained or not."""
        self._rules: dict[Share, Rule] = {}
        rules = rules_of(update)
        for task in stream.tasks_of(module):
            for array in (array for array in ops_in(task.body.block, kernel.ArrayOp) if array.is_reloadable):
                self._add(task, array, rules)
        if not any(rule.param is None for rule in self._rules.values()):
            raise SourceError("the loss comes from a total that no state adds to", describe(update.location))

    def _add(self, task: stream.TaskOp, array: kernel.ArrayOp, rules: Mapping[SSAValue, Rule]) -> None:
        assert array.initial is not None
        table, view = self.storage.behind(array.initial), array.initial.owner
        filled = view.table.array != PAD if isinstance(view, la.ReindexOp) else np.ones(table.shape, bool)
        share = Share(task, array, table, filled)
        factors = (number for value, number in self.storage.tables.items() if isinstance(value.owner, la.FactorOp))
        if any(number in table for number in factors):
            if np.unique(table[filled]).size > 1:
                raise SourceError("la.factor cannot be joined to other values", describe(array.location))
            self.factors.append(share)
            return
        if not is_total(array.initial):
            self.loaded.append(array)
            self.copies += [share] * bool(table.max() != PAD)
            return
        for total, rule in rules.items():
            whole = self.storage.tables[total]
            if whole.min() <= table[filled].min() and table.max() <= whole.max():
                self.totals.append(share)
                self._rules[share] = rule
                return
        raise SourceError("a state must start from one total alone, which la.update reads", describe(array.location))

    def targets(self, total: Share) -> Array | None:
        """The element of a param that each element of `total` adjusts; None if it is the loss."""
        rule, tables = self._rules[total], self.storage.tables
        if rule.param is None:
            return None
        return np.where(total.table == PAD, PAD, total.table - tables[rule.total].min() + tables[rule.param].min())

    def adjusts(self, total: Share, copy: Share) -> bool:
        targets = self.targets(total)
        return targets is not None and bool(np.isin(copy.table, targets[targets != PAD]).any())

    def formula(self, total: Share, summed: Expr, count: Expr) -> Expr:
        """The change that `total` makes, or the loss."""
        rule = self._rules[total]
        leaves: dict[SSAValue, Expr] = {self._update.body.block.args[0]: count, rule.total: summed}

        def expression(value: SSAValue) -> Expr:
            op = value.owner
            if isinstance(op, la.MapOp):
                return call(op.function.data, *map(expression, op.inputs))
            return literal(op.value.array.item(), dtype_of(value)) if isinstance(op, la.ConstantOp) else leaves[value]

        return expression(rule.value)
