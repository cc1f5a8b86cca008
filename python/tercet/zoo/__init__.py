"""The Zoo: sparse linear models, one for each situation, that it builds itself."""

from tercet.zoo.model import Zoo

__all__ = ["Zoo"]
