"""The placer and the router, on plain data."""

from collections import Counter
from itertools import combinations, pairwise

import pytest

from benchmarks import placement as designs
from dfc.hardware.devices import AIE_ARRAYS, LINKS, MEMORY_BYTES
from dfc.hardware.placement import Core, Net, place
from dfc.hardware.routing import check_routes
from dfc.hardware.tile_memory import Region, banks
from dfc.support.errors import FitError

ARRAY = AIE_ARRAYS["vck190"]


def core(*sizes, tile=None):
    return Core("core", [Region("array", size) for size in sizes], tile)


def chain(cores):
    return [Net("link", "cascade", a, [b]) for a, b in pairwise(cores)]


def test_chains_follow_the_direction_of_their_row():
    chains = [[core(1024) for _ in range(30)] for _ in range(4)]
    place(ARRAY, [c for cores in chains for c in cores], [net for cores in chains for net in chain(cores)])
    assert {cores[0].at[1] % 2 for cores in chains} == {0, 1}
    for a, b in (pair for cores in chains for pair in pairwise(cores)):
        assert b.at == (a.at[0] + (-1) ** a.at[1], a.at[1])


def test_large_arrays_spill_into_neighbours_without_overlap():
    cores = [core(20_000, 20_000, 20_000, 2_000) for _ in range(6)]
    place(ARRAY, cores, chain(cores))
    assert all(region.tile in ARRAY.memories(c.at) for c in cores for region in c.regions)
    regions = [region for c in cores for region in c.regions]
    assert all(region.offset + region.size <= MEMORY_BYTES for region in regions)
    for a, b in combinations(regions, 2):
        assert a.tile != b.tile or a.offset + a.size <= b.offset or b.offset + b.size <= a.offset


def test_arrays_get_banks_of_their_own_while_there_are_any():
    only = core(4096, 4096, 512, 512)
    place(ARRAY, [only], [])
    assert sorted(bank for r in only.regions for bank in banks(r.offset, r.size)) == [0, 1, 2, 3]


def test_a_pin_moves_its_whole_chain():
    cores = [core(64), core(64, tile=(10, 3)), core(64)]
    place(ARRAY, cores, chain(cores))
    assert [c.at for c in cores] == [(11, 3), (10, 3), (9, 3)]


def test_the_router_goes_round_full_links_until_none_is_left():
    streams = [("net", [(0, 7), (1, 7)])] * 9
    assert sorted(map(len, check_routes(ARRAY, streams[:8]))) == [1] * 4 + [3] * 4
    with pytest.raises(FitError, match="cannot be routed"):
        check_routes(ARRAY, streams)


def check_legal(cores, nets):
    """The device's rules, stated again."""
    assert len({c.at for c in cores}) == len(cores)
    held = [(c, r) for c in cores for r in c.regions] + [(c, r) for n in nets for c in n.halves for r in n.halves[c]]
    assert all(region.tile in ARRAY.memories(c.at) for c, region in held)
    wired = [net for net in nets if net.kind != "cascade" and designs.shared([net]) != [True]]
    spans = {(r.tile, r.offset, r.size) for _, r in held}
    assert len(spans) == len(held) - 2 * sum(designs.shared(nets))
    assert all(offset + size <= MEMORY_BYTES for _, offset, size in spans)
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in pairwise(sorted(spans)))
    dmas = Counter((net.halves[c][0].tile, c is net.writer) for net in wired for c in net.halves)
    assert max(dmas.values(), default=0) <= 2
    ports = [net for net in nets if None in net.ends]
    assert all(6 <= net.column <= 44 for net in ports)
    assert max(Counter((n.column, n.writer is None) for n in ports for _ in range(2 - n.narrow)).values()) <= 6
    assert max(Counter(net.column for net in ports if net.writer is None and not net.narrow).values()) <= 2
    ends = [[(n.column, -1) if e is None else n.halves[e][0].tile if n.halves else e.at for e in n.ends] for n in wired]
    routes = check_routes(ARRAY, [("net", tiles) for tiles in ends])
    for (source, *sinks), hops in zip(ends, routes, strict=True):
        reached = {source}
        for here, there in hops:
            assert here in reached
            reached.add(there)
        assert reached.issuperset(sinks)
    for (a, b), count in Counter(hop for hops in routes for hop in hops).items():
        assert count <= LINKS[b[0] - a[0], b[1] - a[1]]


@pytest.mark.parametrize(
    ("name", "tiles"),
    [
        ("chain of 400", 400),
        ("tree of 31", 31),
        ("80 receivers, 3 + 1 memories", 320),
        ("80 receivers, pooled", 320),
        ("1 receiver, 4 memories", 4),
        ("butterflies 32 x 5, spilling", 180),
        ("product 12 x 4 x 8", 384),
    ],
)
def test_designs_that_fill_the_array(name, tiles):
    cores, nets = designs.DESIGNS[name]()
    place(ARRAY, cores, nets)
    check_legal(cores, nets)
    assert designs.tiles_used(cores, nets) <= tiles
    assert all(designs.shared(nets))


def test_a_large_tree_shares_most_of_its_buffers():
    cores, nets = designs.tree(64)
    place(ARRAY, cores, nets)
    check_legal(cores, nets)
    assert sum(designs.shared(nets)) > 0.8 * len(cores)


def test_a_chain_between_two_pins_is_shared_all_the_way():
    cores, nets = designs.chain(20)
    cores[0].tile, cores[-1].tile = (10, 0), (20, 5)
    place(ARRAY, cores, nets)
    check_legal(cores, nets)
    assert (cores[0].at, cores[-1].at) == ((10, 0), (20, 5))
    assert all(designs.shared(nets))


def test_a_third_buffer_takes_a_neighbours_dma():
    cores = [designs.core()]
    nets = [designs.buffer(None, cores) for _ in range(3)]
    place(ARRAY, cores, nets)
    check_legal(cores, nets)
    assert designs.tiles_used(cores, nets) == 2


def test_only_the_least_busy_ports_are_narrowed():
    cores, nets = designs.receivers(80, ())
    inputs = [net for net in nets if net.writer is None]
    for n, net in enumerate(inputs):
        net.traffic = abs(4 * n - 161)
    place(ARRAY, cores, nets)
    assert [net for net in nets if net.narrow] == inputs[40:42]


def test_rivals_get_different_banks_in_a_crowded_memory():
    only = core(7000, 7000, 7000, 7000, 1000, 1000, 1000, 1000)
    large, small = only.regions[:4], only.regions[4:]
    only.rivals = [(a, b, 100) for a, b in combinations(large, 2)] + [(large[0], each, 10) for each in small[:3]]
    place(ARRAY, [only], [])
    for a, b, _ in only.rivals:
        assert set(banks(a.offset, a.size)).isdisjoint(banks(b.offset, b.size))


def test_pins_that_leave_no_memory_name_what_is_in_the_way():
    first = Core("a", [Region("weights", 30_000), Region("history", 20_000), Region("twiddles", 20_000)], (0, 0))
    second = Core("b", [Region("taps", 30_000)], (0, 1))
    with pytest.raises(
        FitError, match=r"does not fit the memories that task a at \(0, 0\) can reach, which hold .*weights"
    ):
        place(ARRAY, [first, second], [])


def test_too_many_ports_pinned_to_one_column():
    cores, nets = designs.receivers(3, ())
    for net in nets:
        net.column = 9
    with pytest.raises(FitError, match="column 9 has no room for all of the input ports"):
        place(ARRAY, cores, nets)
