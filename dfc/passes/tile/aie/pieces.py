"""Deals the nests of a group out to its cores."""

from collections.abc import Sequence

from dfc.analysis.graph import Compute, Graph
from dfc.hardware.devices import LANES
from dfc.passes.tile.aie.groups import Group, Work
from dfc.passes.tile.plan import Piece, Plan
from dfc.passes.tile.splitting import chain, head_start, shares
from dfc.support.arrays import ceil_div


def add_group(
    plan: Plan, graph: Graph, nests: Sequence[Compute], works: Sequence[Work], group: Group, base: int
) -> None:
    """`base` is the number of the group's first task."""
    count = group.rows * group.columns
    length = count if group.columns == 1 else group.columns
    plan.chained |= {base + n for n in range(count) if (n + 1) % length}
    gathered = [_gathered(works, group, n) for n in range(group.first, group.first + len(group.splits))]
    # In one chain, shares may run against the cascade. The smallest, which is the last, then starts the partial sums;
    # and the first, which a gather sends out first, does not lie on the farthest core.
    order = -1 if group.columns == 1 and (group.splits[-1].columns > 1 or any(gathered)) else 1
    for n, (split, source) in enumerate(zip(group.splits, gathered, strict=True), group.first):
        work, pieces = works[n], plan.pieces.setdefault(nests[n], [])
        rows = list(enumerate(shares(work.nest, work.split, split.rows, work.split_grain)))[::order]
        for row, (number, share) in enumerate(rows, group.rows - len(rows)):
            if source is None:
                columns = shares(share, work.cut, split.columns, work.cut_grain) if split.columns > 1 else [share]
                pieces += chain(graph, columns[::order], base + (row + 1) * group.columns - 1)
                continue
            size = ceil_div(ceil_div(share.extents[-1], LANES), split.rows) * LANES
            first, rest = head_start(graph, share, number * size, min((number + 1) * size, share.extents[-1]))
            # If it needs nothing else, it can fill the wait before the first nest that reads the same tensor.
            alone = sum(not graph.elements.is_fixed(table) for table in first.reads) == 1
            earliest = plan.pieces[nests[group.first + gathered.index(source)]] if alone else pieces
            earliest.insert(0, Piece(first, base + row))
            pieces.append(Piece(rest, base + row))


def _gathered(works: Sequence[Work], group: Group, n: int) -> tuple[int, ...] | None:
    """The tensors that nest `n` reduces over, if the same chain of cores holds them in shares."""
    work, rows = works[n], group.splits[n - group.first].rows
    operand = next((o for o in work.operands if o.by_reduction and not o.by_result and not o.fixed), None)
    if group.columns > 1 or rows < 2 or work.cut != len(work.nest.extents) - 1 or operand is None:
        return None
    if operand.maker is None or not 0 <= operand.maker - group.first < len(group.splits):
        return None
    alike = group.splits[operand.maker - group.first].rows == rows and works[operand.maker].shares == work.cuts
    return operand.tensors if alike else None
