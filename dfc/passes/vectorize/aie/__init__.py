"""Turns tasks into AI Engine kernels."""
