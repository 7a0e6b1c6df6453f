"""The mapper for an FPGA."""
