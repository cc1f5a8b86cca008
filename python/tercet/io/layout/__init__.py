"""A grid of cells goes in, and a typed table comes out.

`stamps` tells rows of data from others, `extent` finds the header and the stretch of those rows,
 `values` and `blanks` type the numbers, `times` and `split_time` the dates,
`across` finds times across the columns and `long` turns them into rows. `totals` tells a row of totals from a
series, and `table` runs these in order.
"""

from tercet.io.layout.extent import find_header, first_data_row, header_of, second_table
from tercet.io.layout.grid import Grid, Spelling, is_date, is_figure, is_header
from tercet.io.layout.long import long_table, with_series_names
from tercet.io.layout.table import table_in, table_under
from tercet.io.layout.times import days_if_midnights
from tercet.io.layout.values import Typing, is_code

__all__ = [
    "Grid",
    "Spelling",
    "Typing",
    "days_if_midnights",
    "find_header",
    "first_data_row",
    "header_of",
    "is_code",
    "is_date",
    "is_figure",
    "is_header",
    "long_table",
    "second_table",
    "table_in",
    "table_under",
    "with_series_names",
]
