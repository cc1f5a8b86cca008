//! How terms print, and which dictionary and column each belongs to.

use super::{Centred, Factor, Lag, Shape, Smooth, Term, Variable};
use crate::filters::Component;
use crate::panel::{Kind, Predictor};
use crate::stats::tidy;

pub(super) const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
pub(super) const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
pub(super) const CALENDAR_COLUMNS: [(Variable, &str); 5] = [
    (Variable::Weekday, "DoW"),
    (Variable::DayOfMonth, "DoM"),
    (Variable::DayOff, "PublicHoliday"),
    (Variable::Holiday, "WeekdayHoliday"),
    (Variable::YearEnd, "YearEnd"),
];
/// Each with its hours, the longest first.
pub(super) const PERIOD_UNITS: [(&str, f64); 4] =
    [("year", HOURS_A_YEAR), ("week", 168.0), ("day", 24.0), ("hour", 1.0)];
pub const HOURS_A_YEAR: f64 = 8766.0;
/// All the digits of a rounded number, and none of the noise of binary fractions.
const EXACT_DIGITS: usize = 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dictionary {
    Intercept,
    Identity,
    TimeOffsets,
    Weekday,
    Weekrest,
    Month,
    PublicHoliday,
    Periodic,
    Fourier,
    PiecewiseLinear,
    Sma,
    Ema,
    Trend,
    OneHot,
    Polynomial,
}

impl Dictionary {
    /// In the order of the variants.
    pub const ALL: [(Self, &str); 15] = [
        (Self::Intercept, "intercept"),
        (Self::Identity, "identity"),
        (Self::TimeOffsets, "time_offsets"),
        (Self::Weekday, "weekday"),
        (Self::Weekrest, "weekrest"),
        (Self::Month, "month"),
        (Self::PublicHoliday, "public_holiday"),
        (Self::Periodic, "periodic"),
        (Self::Fourier, "fourier"),
        (Self::PiecewiseLinear, "piecewise_linear"),
        (Self::Sma, "simple_moving_average"),
        (Self::Ema, "exponential_moving_average"),
        (Self::Trend, "trend"),
        (Self::OneHot, "one_hot"),
        (Self::Polynomial, "polynomial"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

impl Term {
    pub fn dictionary(&self) -> Dictionary {
        let factor = match self {
            Self::Intercept => return Dictionary::Intercept,
            Self::Product(_) => return Dictionary::Polynomial,
            Self::Fourier { .. } => return Dictionary::Fourier,
            Self::Single(factor) => factor,
        };
        match (factor.signal.source, factor.shape, factor.signal.smooth) {
            (Variable::Weekday, Shape::Equals(_), _) => Dictionary::Weekday,
            (Variable::Weekday, ..) => Dictionary::Weekrest,
            (Variable::Month | Variable::DayOfMonth, ..) => Dictionary::Month,
            (Variable::DayOff | Variable::Holiday | Variable::YearEnd, ..) => Dictionary::PublicHoliday,
            (_, Shape::Sin(_) | Shape::Cos(_), _) => Dictionary::Periodic,
            (_, Shape::Since { .. } | Shape::Carried(_) | Shape::Beyond(_), _) => Dictionary::Trend,
            (_, Shape::Above(_) | Shape::Below(_), _) => Dictionary::PiecewiseLinear,
            (_, Shape::Equals(_) | Shape::AtMost(_), _) => Dictionary::OneHot,
            (_, _, Smooth::Raw) if factor.lag == Lag::NOW => Dictionary::Identity,
            (_, _, Smooth::Raw) => Dictionary::TimeOffsets,
            (_, _, Smooth::Sma(_) | Smooth::Median { .. }) => Dictionary::Sma,
            (_, _, Smooth::Ema(_) | Smooth::SeasonalEma { .. } | Smooth::LikeDays { .. }) => Dictionary::Ema,
            (_, _, Smooth::Surprise { .. } | Smooth::LikeDaysSurprise { .. } | Smooth::Swing { .. }) => {
                Dictionary::Ema
            }
            (_, _, Smooth::Filtered(Component::Trend)) => Dictionary::Trend,
            (_, _, Smooth::Filtered(_)) => Dictionary::Ema,
            (_, _, Smooth::Season { .. } | Smooth::Level { .. } | Smooth::Slope { .. }) => Dictionary::Ema,
        }
    }
}

/// The user's names for what terms read.
pub struct Names<'a> {
    pub target: &'a str,
    pub predictors: &'a [Predictor],
    pub holiday: Option<usize>,
}

impl Names<'_> {
    pub fn term(&self, term: &Term) -> String {
        match term {
            Term::Intercept => "Intercept".into(),
            Term::Single(factor) if term.dictionary() == Dictionary::Identity => {
                self.column(factor.signal.source).into()
            }
            Term::Single(factor) => self.factor(factor),
            Term::Product(sides) => format!("{} × {}", self.side(&sides[0]), self.side(&sides[1])),
            Term::Fourier { period, waves } => {
                let source = waves.first().map_or(Variable::Position, |(wave, _)| wave.signal.source);
                format!("Fourier({})", length(*period, source))
            }
        }
    }

    /// The columns that a term reads: none for the intercept, and two for a product of different ones.
    pub fn columns(&self, term: &Term) -> Vec<&str> {
        let mut columns: Vec<_> = term.factors().map(|factor| self.column(factor.signal.source)).collect();
        columns.dedup();
        columns
    }

    pub fn column(&self, source: Variable) -> &str {
        match (source, self.holiday) {
            (Variable::Target, _) => self.target,
            (Variable::Predictor(index), _) => &self.predictors[index as usize].name,
            (Variable::DayOff | Variable::Holiday, Some(index)) => &self.predictors[index].name,
            _ => "(calendar)",
        }
    }

    fn side(&self, side: &Centred) -> String {
        let name = self.factor(&side.factor);
        if side.centre != 0.0 {
            // The target's centres are means. Those of other columns were rounded when they were chosen.
            let centre = match side.factor.signal.source {
                Variable::Target => tidy(side.centre, (side.range[1] - side.range[0]) / 10.0),
                _ => side.centre,
            };
            format!("({name} {})", minus(centre))
        } else if matches!(side.factor.shape, Shape::Equals(_) | Shape::AtMost(_)) {
            format!("({name})")
        } else {
            name
        }
    }

    fn factor(&self, factor: &Factor) -> String {
        let source = factor.signal.source;
        let value = self.signal(factor);
        // The target's knots are quantiles. Those of other columns were rounded when they were chosen.
        let shown = |knot: f64| if source == Variable::Target { tidy(knot, knot.abs() / 1e7) } else { knot };
        match factor.shape {
            Shape::Linear => value,
            Shape::Above(knot) => format!("max(0, {value} {})", minus(shown(knot))),
            Shape::Below(knot) => format!("max(0, {} - {value})", number(shown(knot), EXACT_DIGITS)),
            Shape::Equals(level) => format!("{value} = {}", self.level(source, level)),
            Shape::AtMost(level) => format!("{value} ≤ {}", self.level(source, level)),
            Shape::Sin(period) => format!("Sin({})", length(period, source)),
            Shape::Cos(period) => format!("Cos({})", length(period, source)),
            Shape::Since { .. } => {
                format!("Trend({})", if source == Variable::Clock { "day" } else { "step" })
            }
            Shape::Carried(keep) if keep < 1.0 => format!("Damped(h, {keep}) · {value}"),
            Shape::Carried(_) => format!("h · {value}"),
            Shape::Beyond(period) => format!("{period}⌊(h-1)/{period}⌋ · {value}"),
        }
    }

    fn signal(&self, factor: &Factor) -> String {
        let source = factor.signal.source;
        if source == Variable::Month {
            return "Month".into();
        }
        let calendar = CALENDAR_COLUMNS.iter().find(|(known, _)| *known == source);
        let column = calendar.map_or_else(|| self.column(source), |(_, name)| name);
        let time = time(factor.lag);
        let [period, seasons, window] = factor.signal.smooth.sizes();
        match factor.signal.smooth {
            Smooth::Raw => format!("{column}({time})"),
            Smooth::Filtered(Component::Level) => format!("Level({column})"),
            Smooth::Filtered(Component::Trend) => format!("Trend({column}, h)"),
            Smooth::Filtered(Component::Season) => format!("Season({column})"),
            Smooth::Sma(_) => format!("SMA_{column}({time}, w={window})"),
            Smooth::Ema(_) => format!("EMA_{column}({time}, w={window})"),
            Smooth::SeasonalEma { .. } => format!("SeasonalEMA_{column}({time}, w={seasons}×{period})"),
            Smooth::Surprise { .. } => {
                format!("Surprise_{column}({time}, w={window}, from={seasons}×{period})")
            }
            Smooth::Season { .. } => format!("Season_{column}(t, w={seasons}×{period})"),
            Smooth::Level { .. } => format!("Level_{column}({time}, w={window}, less={seasons}×{period})"),
            Smooth::Slope { .. } => format!("Slope_{column}({time}, w={window}, of={period})"),
            Smooth::Swing { .. } => format!("Swing_{column}({time}, w={window}, over={period})"),
            Smooth::Median { .. } => format!("Median_{column}({time}, w={seasons}×{period})"),
            Smooth::LikeDays { .. } => format!("LikeDays_{column}({time}, w={seasons}×{period})"),
            Smooth::LikeDaysSurprise { .. } => {
                format!("LikeDaysSurprise_{column}({time}, w={window}, from={seasons}×{period})")
            }
        }
    }

    fn level(&self, source: Variable, level: f64) -> String {
        let name = match source {
            Variable::Weekday => WEEKDAYS.get(level as usize).copied(),
            Variable::Month => MONTHS.get((level as usize).wrapping_sub(1)).copied(),
            Variable::Predictor(index) => match &self.predictors[index as usize].kind {
                Kind::Categorical(names) => names.get(level as usize).map(String::as_str),
                _ => None,
            },
            _ => None,
        };
        name.map_or_else(|| level.to_string(), String::from)
    }
}

/// `h` is the step ahead, where a model serves several.
pub(super) fn time(lag: Lag) -> String {
    let signed = |steps: i64| if steps == 0 { String::new() } else { format!("{steps:+}") };
    let (period, delay, offset) = (lag.period, i64::from(lag.delay), i64::from(lag.offset));
    match (period, delay) {
        (0, _) => format!("t{}", signed(-offset)),
        (1, _) => format!("t-h{}", signed(-offset - delay)),
        (_, 0) => format!("t-{period}⌈h/{period}⌉{}", signed(-offset)),
        _ => format!("t-{period}⌈(h{delay:+})/{period}⌉{}", signed(-offset)),
    }
}

/// A period of the clock, which is in hours, in the longest unit that it is two or more of, or exactly one.
fn length(period: f64, source: Variable) -> String {
    if source != Variable::Clock {
        return format!("{}, steps", number(period, 6));
    }
    // A day reads best as 24 hours, beside its harmonics.
    let fits = |&&(_, hours): &&(&str, f64)| period > 24.0 && (period == hours || period >= 2.0 * hours);
    let (unit, hours) = PERIOD_UNITS.iter().find(fits).unwrap_or(&("hour", 1.0));
    format!("{}, {unit}{}", number(period / hours, 6), if period == *hours { "" } else { "s" })
}

fn minus(value: f64) -> String {
    format!("{} {}", if value < 0.0 { '+' } else { '-' }, number(value.abs(), EXACT_DIGITS))
}

/// With no more than this many significant digits.
pub fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
