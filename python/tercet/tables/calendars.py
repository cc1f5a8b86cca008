"""The public holidays of `country=`."""

import datetime
import warnings
from functools import lru_cache

from tercet import _core
from tercet.errors import OptionError
from tercet.options import listed

_EPOCH = datetime.date(1970, 1, 1).toordinal()
# Terms look this many days before and after a series, for bridge days and the like.
_MARGIN = 45
# No calendar in the `holidays` package says anything useful outside these years.
_YEARS = range(1900, 2101)


def with_holidays(panel: _core.Panel, country: str | None) -> _core.Panel:
    if country is None or (span := panel.day_span()) is None:
        return panel
    if panel.grid.step_seconds is None:
        raise OptionError("country= needs dates, but the rows have none: name a column of dates with time=")
    first, last = (_year(day) for day in (span[0] - _MARGIN, span[1] + _MARGIN))
    return panel.with_holidays([day for year in range(first, last + 1) for day in _days(country, year)])


def _year(day: int) -> int:
    return min(max(1970 + int(day // 365.2425), _YEARS[0]), _YEARS[-1])


@lru_cache(maxsize=4096)
def _days(code: str, year: int) -> tuple[int, ...]:
    import holidays

    country, _, region = code.strip().partition("-")
    try:
        # Some calendars warn of years that they cover only in part.
        with warnings.catch_warnings(action="ignore"):
            if not (country.isalpha() and 2 <= len(country) <= 4):
                raise NotImplementedError
            # Codes have up to three letters. A few cities go by their names.
            subdiv = region.upper() if len(region) <= 3 else region
            found = holidays.country_holidays(country.upper(), subdiv=subdiv or None, years=year)
    except (NotImplementedError, TypeError):
        regions = holidays.list_supported_countries().get(country.upper())
        hint = f"the regions of {country.upper()} are {listed(regions, 60)}" if regions else "use an ISO code"
        raise OptionError(f"country='{code}' is unknown: {hint}, as in 'DE' or 'AU-VIC'") from None
    return tuple(day.toordinal() - _EPOCH for day in found)
