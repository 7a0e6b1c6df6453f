"""Turns tasks into HLS processes."""
