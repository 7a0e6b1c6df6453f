"""The devices that dfc compiles for."""

from dataclasses import dataclass

Tile = tuple[int, int]
"""A column and a row, as ADF counts them: row 0 is the lowest row of cores."""


@dataclass(frozen=True)
class Fpga:
    part: str
    family: str
    lut: int
    ff: int
    dsp: int
    bram18: int
    uram: int


# Totals as Vitis HLS reports them for each part; those of the xcvc1902 are unconfirmed.
FPGAS = {
    "xczu9eg": Fpga("xczu9eg-ffvb1156-2-e", "zynquplus", 274_080, 548_160, 2_520, 1_824, 0),
    "xc7z020": Fpga("xc7z020-clg400-1", "zynq", 53_200, 106_400, 220, 280, 0),
    "xczu3eg": Fpga("xczu3eg-sbva484-1-e", "zynquplus", 70_560, 141_120, 360, 432, 0),
    "xcu250": Fpga("xcu250-figd2104-2L-e", "virtexuplus", 1_728_000, 3_456_000, 12_288, 5_376, 1_280),
    "xcvu13p": Fpga("xcvu13p-flga2577-2-e", "virtexuplus", 1_728_000, 3_456_000, 12_288, 5_376, 1_280),
    "xcvc1902": Fpga("xcvc1902-vsva2197-2MP-e-S", "versal", 899_840, 1_799_680, 1_968, 1_934, 463),
}

# The first-generation AI Engine (AMD AM009, UG1079).
LANES = 8
VECTOR_BYTES = 32
MEMORY_BYTES = 32 * 1024
BANK_BYTES = 8 * 1024
PROGRAM_BYTES = 16 * 1024
STACK_BYTES, HEAP_BYTES, SYNC_BYTES = 1024, 1024, 32  # the defaults, which lie together
LOCKS = 16
CORE_STREAMS = 2  # in each direction
DMA_CHANNELS = 2  # in each direction
SWITCH_FIFO_WORDS = 32  # deeper FIFOs take a DMA and tile memory
CASCADE_DEPTH = 4
PLIO_BITS = 128
PLIO_INPUTS, PLIO_OUTPUTS = 2, 3  # of 128 bits, in each column
PLIO_CHANNELS = 6  # of 64 bits, in each column and direction; for inputs, those with boundary registers
LINKS = {(0, 1): 6, (0, -1): 4, (1, 0): 4, (-1, 0): 4}  # streams from a switch to its neighbour, by direction


@dataclass(frozen=True)
class AieArray:
    platform: str
    """`{release}` stands for the digits of a Vitis release."""
    vitis: str
    """The release that projects are written for by default."""
    last_vitis: str | None = None
    columns: int = 50
    rows: int = 8
    port_columns: range = range(6, 45)
    clock_mhz: float = 1250.0

    @property
    def tiles(self) -> int:
        return self.columns * self.rows

    def holds(self, tile: Tile) -> bool:
        return 0 <= tile[0] < self.columns and 0 <= tile[1] < self.rows

    def memories(self, core: Tile) -> list[Tile]:
        """The tiles whose memory `core` can address, its own first."""
        column, row = core
        side = column + (1 if row % 2 else -1)
        return [tile for tile in (core, (side, row), (column, row + 1), (column, row - 1)) if self.holds(tile)]


AIE_ARRAYS = {
    "vck190": AieArray("xilinx_vck190_base_{release}0_1", "2023.2"),
    "vck5000": AieArray("xilinx_vck5000_gen4x8_qdma_2_{release}0_1", "2022.2", last_vitis="2022.2"),
}
