"""A treemap's rectangles, laid out close to square (Bruls, Huizing and van Wijk, 2000)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Tile(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def transposed(self) -> Tile:
        return Tile(self.y, self.x, self.height, self.width)


def squarify(sizes: Sequence[float], room: Tile) -> list[Tile]:
    """Tiles that fill `room`, with areas in proportion to `sizes`, which are positive and sorted largest first."""
    tiles: list[Tile] = []
    while rest := sizes[len(tiles) :]:
        upright = room.width >= room.height
        space = room if upright else room.transposed()
        count = 1
        while count < len(rest) and _skew(_strip(rest, count + 1, space)) <= _skew(_strip(rest, count, space)):
            count += 1
        strip = _strip(rest, count, space)
        space = space._replace(x=space.x + strip[0].width, width=space.width - strip[0].width)
        tiles += strip if upright else [tile.transposed() for tile in strip]
        room = space if upright else space.transposed()
    return tiles


def _strip(sizes: Sequence[float], count: int, room: Tile) -> list[Tile]:
    """The first `count` of `sizes`, stacked along the left side of `room`."""
    total = sum(sizes[:count])
    width, unit = room.width * total / sum(sizes), room.height / total
    return [Tile(room.x, room.y + unit * sum(sizes[:place]), width, unit * sizes[place]) for place in range(count)]


def _skew(tiles: list[Tile]) -> float:
    return max(max(tile.width / tile.height, tile.height / tile.width) for tile in tiles)
