"""How far a small file may grow as it is read."""

# A compressed file or a workbook unpacks to at most the greater of these. Tables shrink 3 to 30 times.
MAX_UNPACKED_BYTES = 256 << 20
MAX_UNPACKED_RATIO = 100
# The cells that a table has but its file leaves out, as short rows do.
MAX_EMPTY_CELLS = 50_000_000


def unpacked_limit(content: bytes) -> int:
    return max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * len(content))
