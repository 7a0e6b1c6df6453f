"""The scheduling rules of an HLS process."""

import pytest
from xdsl.parser import Parser

from benchmarks.calibration.writing import Writer
from dfc.analysis.tasks import summarise
from dfc.dialects import make_context, stream, vitis
from dfc.dialects.verify import verify
from dfc.hardware.devices import FPGAS
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_OVERHEAD, time_process
from dfc.hardware.hls_storage import fifo_cost
from dfc.hardware.target import Target
from dfc.support.errors import SourceError

DEFAULT = Operators.of(Target.of(kind="hls"))
FAST = Operators.of(Target.of(kind="hls", device="xcu250", clock=300))


def timed(write, operators=DEFAULT, bits=None):
    w = Writer(bits)
    with w.task("task"):
        write(w)
    verify(w.module)
    return time_process(summarise(stream.tasks_of(w.module)[0], "hls", {}), operators)


def cycles(*args, **options):
    return timed(*args, **options).trace.cycles


def interval(step, *args, **options):
    """The II of a pipeline whose body is `step(w, counter)`."""

    def of(trips):
        def write(w):
            with w.pipeline(trips) as (i,):
                step(w, i)

        return cycles(write, *args, **options)

    return of(65) - of(64)


def chain(function, length):
    def write(w):
        value = w.constant()
        for _ in range(length):
            value = w.map(function, value, value)

    return write


@pytest.mark.parametrize(("function", "each"), [("add", 4), ("mul", 3)])
def test_chained_floats_on_the_default_device(function, each):
    assert cycles(chain(function, 5)) == 5 * each


def test_a_slower_speed_grade_has_longer_operators():
    assert cycles(chain("add", 1), Operators.of(Target.of(kind="hls", device="xczu3eg"))) == 5


@pytest.mark.parametrize("device", FPGAS)
@pytest.mark.parametrize("function", ["add", "mul", "div", "sqrt", "exp", "log", "max", "to_int"])
def test_a_faster_clock_never_shortens_an_operator(device, function):
    targets = [Target.of(kind="hls", device=device, clock=clock) for clock in range(25, 501, 25)]
    stages = [int(Operators.of(target).cost(function).cycles) for target in targets]
    assert stages == sorted(stages)


def test_integer_logic_is_cut_into_cycles_by_delay():
    assert cycles(chain("add", 6), bits=16) == 1
    assert cycles(chain("add", 6), FAST, bits=16) == 3


@pytest.mark.parametrize(("bits", "dsp"), [(8, 0), (16, 1), (32, 3)])
def test_integer_multipliers_by_width(bits, dsp):
    assert timed(chain("mul", 1), bits=bits).resources["dsp"] == dsp


@pytest.mark.parametrize(
    ("operators", "restarts", "fabric", "expected"),
    [(DEFAULT, True, False, 4), (FAST, False, False, 7), (FAST, True, False, 8), (FAST, True, True, 4)],
)
def test_a_running_sum_waits_for_its_adder(operators, restarts, fabric, expected):
    def step(w, i):
        w.accumulate(w.register(), w.constant(), restart=i if restarts else None, fabric=fabric)

    assert interval(step, operators) == expected
    assert not restarts or operators.turnaround("add", fabric) == expected


@pytest.mark.parametrize(("rows", "expected"), [(1, 7), (2, 4), (7, 1)])
def test_a_recurrence_through_memory_is_spread_over_its_distance(rows, expected):
    def of(passes):
        def write(w):
            sums = w.array(rows, storage="lutram")
            with w.pipeline(passes, rows) as (_, j):
                w.accumulate(sums, w.constant(), j)

        return cycles(write)

    assert of(9) - of(8) == rows * expected


def test_updating_each_row_once_is_no_recurrence():
    assert interval(lambda w, i: w.accumulate(w.array(65, storage="lutram"), w.constant(), i)) == 1


@pytest.mark.parametrize(("storage", "expected"), [(None, 3), ("bram", 1)])
def test_reads_share_two_ports_unless_the_ram_is_copied(storage, expected):
    def step(w, i):
        array = w.array(80, storage=storage)
        for offset in range(5):
            w.load(array, i, offset)

    assert interval(step) == expected


def test_writes_share_one_port():
    def step(w, i):
        array = w.array(80, storage="bram")
        for offset in range(2):
            w.store(array, w.constant(), i, offset)

    assert interval(step) == 2


def test_an_operator_serves_one_use_in_each_cycle_of_the_interval():
    def write(w):
        with w.pipeline(8):
            w.accumulate(w.register(), w.map("mul", w.map("mul", w.constant(), w.constant()), w.constant()))

    assert timed(write).resources["dsp"] == 3 + 2


def test_an_unpipelined_loop_adds_two_cycles_to_each_enclosing_trip():
    def write(w):
        with w.loop(3), w.loop(5):
            chain("add", 1)(w)

    assert cycles(write) == 3 * (5 * 4 + 2) + 2


def test_pipelines_in_turn_each_pay_for_a_call():
    def pipelines(count):
        def write(w):
            for _ in range(count):
                with w.pipeline(10):
                    chain("add", 1)(w)

        return cycles(write)

    assert pipelines(1) == 9 + 4 + 2
    assert pipelines(3) - pipelines(2) == 9 + 4 + LOOP_OVERHEAD


def test_a_deep_fifo_moves_to_block_ram():
    assert [fifo_cost(depth, 32)["bram18"] for depth in (2, 128, 160, 1024)] == [0, 0, 1, 2]


def test_an_integer_operator_survives_printing():
    w = Writer(bits=12)
    chain("mul", 1)(w)
    parsed = Parser(make_context(), str(w.module)).parse_module()
    assert parsed.is_structurally_equivalent(w.module)


@pytest.mark.parametrize(
    ("function", "bits", "data_bits", "message"),
    [("div", 8, 8, "is one of"), ("add", 33, 8, "from 1 to 32"), ("add", 8, None, "takes i32")],
)
def test_a_bad_integer_operator_is_refused(function, bits, data_bits, message):
    w = Writer(data_bits)
    w.add(vitis.MapOp(function, [w.constant()] * 2, bits=bits))
    with pytest.raises(SourceError, match=message):
        verify(w.module)


def test_a_false_dependence_promise_is_refused():
    def write(w):
        sums = w.array(4, storage="lutram")
        with w.pipeline(8, 4) as (_, j):
            w.accumulate(sums, w.constant(), j)
            w.add(vitis.DependenceOp(sums, 5))

    with pytest.raises(SourceError, match="read 4 steps after"):
        timed(write)
