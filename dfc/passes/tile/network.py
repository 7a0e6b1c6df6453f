"""Writes a plan as tasks and channels."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import prod

from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.graph import Channel, Compute, Graph, Loop, Statement, Transfer
from dfc.dialects.printing_rules import PROJECT_WORDS
from dfc.hardware.devices import CORE_STREAMS, DMA_CHANNELS, LANES
from dfc.hardware.target import Target
from dfc.passes.tile.channels import Route, aie_routes
from dfc.passes.tile.layouts import aie_layout, hls_layout
from dfc.passes.tile.moves import Moves
from dfc.passes.tile.plan import HOST, Plan, Tangle
from dfc.passes.tile.relays import RelayedMoves
from dfc.passes.tile.wiring import Task, Wiring, write_wiring
from dfc.support.arrays import next_power_of_two, widened
from dfc.support.errors import FitError
from dfc.support.names import Names


@dataclass
class _Entry:
    time: float
    """Its place in the one order of the whole program."""
    statement: Statement
    loop: Loop | None
    needed: float | None = None
    """For a receive, the time until which it can wait."""
    overtakes: bool = False
    """Whether earlier receives may wait until after it. Sizing the FIFOs then rules out a deadlock."""


def _route_hls(graph: Graph, plan: Plan) -> tuple[Moves, list[Route]]:
    moves = Moves(graph, plan, partial(hls_layout, graph), None)
    return moves, [Route("stream", [move]) for move in moves.moves]


def _route_aie(graph: Graph, plan: Plan) -> tuple[Moves, list[Route]]:
    """Let each core read as many sources as it has ports; if that leaves too few for the rest, gather more."""
    *eager, last = CORE_STREAMS + DMA_CHANNELS, CORE_STREAMS, 1
    for fan_in in eager:
        with suppress(FitError):
            moves = RelayedMoves(graph, plan, aie_layout, LANES, fan_in)
            return moves, aie_routes(moves.moves, plan, graph.elements)
    moves = RelayedMoves(graph, plan, aie_layout, LANES, last)
    return moves, aie_routes(moves.moves, plan, graph.elements)


def write_network(graph: Graph, plan: Plan | Wiring, target: Target) -> ModuleOp:
    if isinstance(plan, Wiring):
        return write_wiring(plan, target)
    aie = target.kind == "aie"
    moves, routes = _route_aie(graph, plan) if aie else _route_hls(graph, plan)
    programs = defaultdict[int, list[_Entry]](list)
    for time, loop, piece in moves.pieces:
        programs[piece.task].append(_Entry(time, piece.compute, loop))
    names = Names(*PROJECT_WORDS)
    labels = {task: names.claim(f"{_heaviest(entries).label}{task}") for task, entries in sorted(programs.items())}

    wiring = Wiring(graph)
    order = {move: n * 1e-9 for n, move in enumerate(moves.moves)}
    for route in routes:
        first = route.moves[0]
        if not aie and HOST != first.source > route.receivers[0] != HOST:
            raise Tangle("a state passes both through a long sequence loop and around it, which HLS cannot do")
        if first.port is None:
            label, lanes = f"{labels[first.source]}_to_{labels[route.receivers[0]]}", first.sent.shape[1]
        else:
            label = f"{'in' if first.source == HOST else 'out'}_{first.port}"
            lanes = next_power_of_two(first.sent.shape[1])
        channel = Channel(names.claim(label), route.kind, lanes, graph.elements.dtype(first.sent))
        wiring.channels.append(channel)
        for move in route.moves:
            time, received = move.time + order[move], Transfer(channel, widened(move.received, lanes), False)
            sent = Transfer(channel, widened(move.sent, lanes), True)
            programs[move.source].append(_Entry(time, sent, move.loops[0], None, move.urgent))
            for task, needed in move.needs.items():
                programs[task].append(
                    _Entry(time, received, move.loops[1], needed, move.urgent and task in plan.chained)
                )

    host = (entry.statement for entry in sorted(programs[HOST], key=lambda entry: entry.time))
    wiring.host = [transfer for transfer in host if isinstance(transfer, Transfer)]
    for task, label in labels.items():
        states = [carry for owner, loop, carry in moves.carries if owner == task and loop is None]
        body = _body(task, programs[task], moves, in_order=aie)
        wiring.tasks.append(Task(label, body, _heaviest(programs[task]).location, states))
    return write_wiring(wiring, target)


def _heaviest(entries: Sequence[_Entry]) -> Compute:
    computes = (entry.statement for entry in entries if isinstance(entry.statement, Compute))
    return max(computes, key=lambda compute: prod(compute.extents))


def _body(task: int, entries: list[_Entry], moves: Moves, in_order: bool) -> list[Statement]:
    loop = next((entry.loop for entry in entries if entry.loop is not None), None)
    if loop is None:
        return _sequence(entries, in_order)
    outside = [entry for entry in entries if entry.loop is None]
    before = [entry for entry in outside if entry.time < moves.spans[loop][1]]
    carries = [carry for owner, scope, carry in moves.carries if owner == task and scope is loop]
    body = _sequence([entry for entry in entries if entry.loop is loop], in_order)
    rolled = replace(loop, body=body, carries=carries, takes=[], makes=[])
    after = [entry for entry in outside if entry.time >= moves.spans[loop][1]]
    return [*_sequence(before, in_order), rolled, *_sequence(after, in_order)]


def _sequence(entries: list[_Entry], in_order: bool) -> list[Statement]:
    """Receives wait until they are needed. `in_order` keeps all transfers in one order, so none can deadlock."""
    timed: list[tuple[float, float, Statement]] = []
    next_transfer = float("inf")
    for entry in sorted(entries, key=lambda entry: -entry.time):
        time = entry.time if entry.needed is None else max(min(entry.needed, next_transfer), entry.time)
        if in_order and isinstance(entry.statement, Transfer) and not entry.overtakes:
            next_transfer = time
        timed.append((time, entry.time, entry.statement))
    return [statement for _, _, statement in sorted(timed, key=lambda item: item[:2])]
