//! The terms of the effects' regression, and the groups in which they are shrunk.

use crate::features::Dictionary;
use std::f64::consts::TAU;
use std::sync::{Arc, LazyLock};

/// A term of the calendar counts the days of its kind that a period covers. A `shift` is in days for daily data,
/// and else in periods; it is positive after the day itself.
///
/// The order is that in which the terms are fitted: the general before the particular.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectTerm {
    /// A straight line. It keeps growth from passing for an effect, and is itself left to the Zoo.
    Drift,
    Predictor {
        index: usize,
        part: Part,
    },
    /// A stage of a launch's life cycle.
    Age(u8),
    /// So many days before an event or a holiday that moves, if `days` is negative, or after it.
    Window {
        name: Arc<str>,
        days: i16,
        shape: WindowShape,
    },
    Event {
        name: Arc<str>,
        part: EventPart,
    },
    /// Any holiday that is not at a weekend.
    Holiday {
        shift: i8,
    },
    WeekendHoliday,
    /// A working day between a holiday and another day off.
    Bridge,
    /// Any holiday on this weekday. 0 is Monday.
    HolidayOn(u8),
    Named {
        name: Arc<str>,
        shift: i8,
    },
    /// The working days from so many days before New Year's Day to so many after it.
    YearEnd {
        before: u8,
        after: u8,
    },
    /// The days from `first` to `last` after Easter Sunday.
    Easter {
        first: i8,
        last: i8,
    },
    Date {
        month: u8,
        day: u8,
    },
    /// The first such weekday from a date on: the fourth Thursday of November is that from the 22nd.
    WeekdayFrom {
        month: u8,
        day: u8,
        weekday: u8,
    },
    /// So many days from a date on: an off-season.
    Stretch {
        month: u8,
        day: u8,
        days: u16,
    },
    /// A step in the year: all days of this month. 1 is January.
    Month(u8),
    /// 31 is the last day of any month.
    DayOfMonth(u8),
    FirstWorkingDay,
    LastWorkingDay,
    /// How many more days outside weekends a month has than five in seven.
    WorkingDays,
    /// How many more of this weekday a month has than one in seven.
    Weekdays(u8),
    /// A weekday or a month in the season of like series. A series' own season is left to the Zoo.
    Place(u16),
    /// An hour in the day of like series, for a series with hardly a day of its own.
    Hour(u8),
    /// The level of like series, for launches.
    Level,
    Wave {
        cycle: Cycle,
        harmonic: u8,
        is_cosine: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Slope,
    Category(u16),
    /// The value so many steps earlier: sales dip after a promotion, and advertising acts weeks later.
    Lag(u8),
    CategoryLag(u16, u8),
    /// What the slope changes by below the lower quartile, and above the upper one.
    Below,
    Above,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventPart {
    On,
    Before,
    After,
    /// One day of the window, counted from the event.
    Day(i16),
    /// This weekday of an event that lasts, which need not keep the weekly pattern. 0 is Monday.
    Weekday(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WindowShape {
    Flat,
    /// 1 next to the day itself, and falling to 0 at the far end.
    Ramp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cycle {
    Year,
    Month,
}

/// Effects that are alike in kind, and so in size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectKind {
    Drift,
    Slope,
    Lag,
    Bend,
    Age,
    Window,
    Event,
    EventDay,
    Holiday,
    AroundHoliday,
    HolidayOn,
    Named,
    AroundNamed,
    YearEnd,
    Easter,
    Date,
    DayOfMonth,
    WorkingDays,
    Weekdays,
    SlowYear,
    MiddleYear,
    FastYear,
    MonthOfYear,
    Month,
    Place,
    Hour,
    Level,
}

/// The terms of a group have one prior variance, so they vanish together if they do nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub kind: EffectKind,
    /// The predictor's index, or 0.
    pub predictor: usize,
}

/// The highest harmonics of the year that span seasons, and that span months.
const SLOW_HARMONICS: u8 = 3;
const MIDDLE_HARMONICS: u8 = 10;

impl EffectTerm {
    pub fn kind(&self) -> EffectKind {
        match *self {
            Self::Drift => EffectKind::Drift,
            Self::Predictor { part: Part::Slope | Part::Category(_), .. } => EffectKind::Slope,
            Self::Predictor { part: Part::Lag(_) | Part::CategoryLag(..), .. } => EffectKind::Lag,
            Self::Predictor { .. } => EffectKind::Bend,
            Self::Age(_) => EffectKind::Age,
            Self::Window { .. } => EffectKind::Window,
            Self::Event { part: EventPart::Day(_) | EventPart::Weekday(_), .. } => EffectKind::EventDay,
            Self::Event { .. } => EffectKind::Event,
            Self::Holiday { shift: 0 } | Self::WeekendHoliday => EffectKind::Holiday,
            Self::Holiday { .. } | Self::Bridge => EffectKind::AroundHoliday,
            Self::HolidayOn(_) => EffectKind::HolidayOn,
            Self::Named { shift: 0, .. } => EffectKind::Named,
            Self::Named { .. } => EffectKind::AroundNamed,
            Self::YearEnd { .. }
            | Self::Date { month: 12, day: 17.. }
            | Self::Date { month: 1, day: ..=7 } => EffectKind::YearEnd,
            Self::Easter { .. } => EffectKind::Easter,
            Self::Date { .. } | Self::WeekdayFrom { .. } | Self::Stretch { .. } => EffectKind::Date,
            Self::DayOfMonth(_) | Self::FirstWorkingDay | Self::LastWorkingDay => EffectKind::DayOfMonth,
            Self::Month(_) => EffectKind::MonthOfYear,
            Self::WorkingDays => EffectKind::WorkingDays,
            Self::Weekdays(_) => EffectKind::Weekdays,
            Self::Wave { cycle: Cycle::Month, .. } => EffectKind::Month,
            Self::Wave { harmonic: ..=SLOW_HARMONICS, .. } => EffectKind::SlowYear,
            Self::Wave { harmonic: ..=MIDDLE_HARMONICS, .. } => EffectKind::MiddleYear,
            Self::Wave { .. } => EffectKind::FastYear,
            Self::Place(_) => EffectKind::Place,
            Self::Hour(_) => EffectKind::Hour,
            Self::Level => EffectKind::Level,
        }
    }

    /// Whether it is of a kind that a scan of the errors can find.
    pub fn is_scanned(&self) -> bool {
        matches!(self.kind(), EffectKind::Date | EffectKind::DayOfMonth | EffectKind::Easter)
    }

    /// Whether it falls once a year, and nobody named it.
    pub fn is_unnamed_date(&self) -> bool {
        matches!(self.kind(), EffectKind::Date | EffectKind::YearEnd | EffectKind::Easter)
    }

    /// Whether its size comes from like series, and not from the regression.
    pub fn is_borrowed(&self) -> bool {
        matches!(self, Self::Place(_) | Self::Hour(_) | Self::Level)
    }

    pub fn predictor(&self) -> Option<usize> {
        match *self {
            Self::Predictor { index, .. } => Some(index),
            _ => None,
        }
    }

    pub fn group(&self) -> Group {
        Group { kind: self.kind(), predictor: self.predictor().unwrap_or(0) }
    }

    /// Its prior variance as a share of its group's. Shapes are smooth, so higher harmonics are smaller.
    pub fn variance_share(&self) -> f64 {
        match *self {
            Self::Wave { cycle: Cycle::Year, harmonic, .. } => f64::from(harmonic).powi(-2),
            Self::Wave { cycle: Cycle::Month, harmonic, .. } => f64::from(harmonic).recip(),
            _ => 1.0,
        }
    }

    pub fn dictionary(&self) -> Dictionary {
        match self {
            Self::Drift | Self::Age(_) => Dictionary::Trend,
            Self::Level => Dictionary::Intercept,
            Self::Hour(_) => Dictionary::Periodic,
            Self::Predictor { part: Part::Slope, .. } => Dictionary::Identity,
            Self::Predictor { part: Part::Category(_), .. } => Dictionary::OneHot,
            Self::Predictor { part: Part::Lag(_) | Part::CategoryLag(..), .. } => Dictionary::TimeOffsets,
            Self::Predictor { .. } => Dictionary::PiecewiseLinear,
            Self::Wave { cycle: Cycle::Year, .. } => Dictionary::Fourier,
            Self::WorkingDays | Self::Weekdays(_) | Self::Place(_) => Dictionary::Weekday,
            _ if matches!(
                self.kind(),
                EffectKind::Date | EffectKind::DayOfMonth | EffectKind::Month | EffectKind::MonthOfYear
            ) =>
            {
                Dictionary::Month
            }
            _ => Dictionary::PublicHoliday,
        }
    }

    /// A wave's value at a knot of its cycle.
    pub fn at_knot(&self, knot: usize) -> f64 {
        match *self {
            Self::Wave { cycle, harmonic, is_cosine } => cycle.wave(harmonic, is_cosine)[knot],
            _ => 0.0,
        }
    }

    /// How many steps back it looks.
    pub fn lag(&self) -> u32 {
        match *self {
            Self::Predictor { part: Part::Lag(steps) | Part::CategoryLag(_, steps), .. } => steps.into(),
            Self::Holiday { shift } | Self::Named { shift, .. } => shift.max(0) as u32,
            _ => 0,
        }
    }
}

impl Cycle {
    pub const ALL: [Self; 2] = [Self::Year, Self::Month];

    /// A wave is straight between so many evenly spaced knots. A period then touches two knots, and not every wave.
    pub const fn knots(self) -> usize {
        match self {
            Self::Year => 52,
            Self::Month => 12,
        }
    }

    /// The knot before a phase, and the share of the next one.
    #[inline(always)]
    pub fn around(self, phase: f32) -> (usize, f32) {
        let before = (phase as u32).min(self.knots() as u32 - 1);
        (before as usize, phase - before as f32)
    }

    pub const fn harmonics(self) -> u8 {
        (self.knots() / 2 - 1) as u8
    }

    pub fn waves(self) -> impl Iterator<Item = EffectTerm> {
        (1..=self.harmonics()).flat_map(move |harmonic| {
            [false, true].map(|is_cosine| EffectTerm::Wave { cycle: self, harmonic, is_cosine })
        })
    }

    /// A wave's value at each knot.
    pub fn wave(self, harmonic: u8, is_cosine: bool) -> &'static [f64] {
        static WAVES: LazyLock<[Vec<f64>; 2]> = LazyLock::new(|| Cycle::ALL.map(Cycle::all_waves));
        let wave = 2 * usize::from(harmonic - 1) + usize::from(is_cosine);
        &WAVES[self as usize][wave * self.knots()..][..self.knots()]
    }

    fn all_waves(self) -> Vec<f64> {
        let mut values = Vec::new();
        for harmonic in 1..=self.harmonics() {
            let angles =
                (0..self.knots()).map(|knot| TAU * f64::from(harmonic) * knot as f64 / self.knots() as f64);
            values.extend(angles.clone().map(libm::sin));
            values.extend(angles.map(libm::cos));
        }
        values
    }
}
