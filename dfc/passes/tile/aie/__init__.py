"""The mappers for an AI Engine array."""
