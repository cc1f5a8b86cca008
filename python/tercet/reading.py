"""Moved to `tercet.io`."""

from tercet.io import read

__all__ = ["read"]
