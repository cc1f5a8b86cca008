//! The records of the effects. A series may have a hundred terms, so their fields are stored as columns.

use crate::Result;
use crate::error::damaged;
use crate::panel::{Kind, Schema};
use crate::zoo::effects::{
    Attribute, Coefficient, Cycle, EffectTerm, Effects, EventPart, Learned, Link, PanelPrior, Part,
    PeerLevel, Reading, Role, SharedEffects, Sizing, WindowShape,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// More terms than any fit gives. Each costs a pass over the history.
const MOST_TERMS: usize = 20_000;

/// A series with no effects takes a few bytes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EffectsRecord {
    /// Absent where effects multiply.
    #[serde(skip_serializing_if = "Option::is_none")]
    added_unit: Option<f64>,
    stamps_start: bool,
    level: f64,
    covers_calendar: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    covered: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    readings: Vec<ReadingRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    terms: Vec<TermRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closures: Vec<TermRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coefficients: Vec<f32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    standard_errors: Vec<f32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variations: Vec<f32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedRecord {
    readings: Vec<ReadingRecord>,
    names: Vec<String>,
    closures: Vec<TermRecord>,

    multiplies: bool,
    stamps_start: Option<bool>,
    terms: Vec<TermRecord>,
    means: Vec<f64>,
    doubts: Vec<f64>,
    spreads: Vec<f64>,
    attributes: Vec<AttributeRecord>,
    typical: Option<LaunchRecord>,
    sizings: Vec<SizingRecord>,
    opening: Option<i64>,
    unit: f64,
}

/// The number of a kind of term, and up to three fields. A name is an index into the record's `names`.
type TermRecord = [i32; 4];

#[derive(Serialize, Deserialize)]
struct ReadingRecord {
    predictor: usize,
    role: RoleRecord,
    /// Version 2 lacks it.
    #[serde(default)]
    is_like_price: bool,
    ordinary: f64,
    unit: f64,
    range: [f64; 2],
    knots: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
enum RoleRecord {
    Flag,
    Category,
    Price,
    Number,
}

#[derive(Serialize, Deserialize)]
struct AttributeRecord {
    attribute: usize,
    values: Vec<u64>,
    terms: Vec<u32>,
    spreads: Vec<f32>,
    deviations: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct LaunchRecord {
    level: f64,
    between: f64,
    within: f64,
    is_positive: bool,
    #[serde(default)]
    zero_share: f64,
}

#[derive(Serialize, Deserialize)]
struct SizingRecord {
    attribute: usize,
    is_logarithmic: bool,
    centre: f64,
    limits: [f64; 2],
    slope: f64,
}

impl EffectsRecord {
    pub fn of(effects: &Effects) -> Self {
        let mut names = Vec::new();
        Self {
            added_unit: match effects.link {
                Link::Multiply => None,
                Link::Add { unit } => Some(unit),
            },
            stamps_start: effects.stamps_start,
            level: effects.level,
            covers_calendar: effects.covers_calendar,
            covered: effects.covered.clone(),
            readings: effects.readings.iter().map(ReadingRecord::from).collect(),
            terms: effects.terms.iter().map(|term| write_term(term, &mut names)).collect(),
            closures: effects.closed_days.iter().map(|term| write_term(term, &mut names)).collect(),
            names,
            coefficients: effects.sizes.iter().map(|size| size.coefficient as f32).collect(),
            standard_errors: effects.sizes.iter().map(|size| size.standard_error).collect(),
            variations: effects.sizes.iter().map(|size| size.variation).collect(),
        }
    }

    pub fn restore(self, schema: &Schema) -> Result<Effects> {
        let names: Vec<Arc<str>> = self.names.into_iter().map(Arc::from).collect();
        let (terms, closures) = (read_terms(&self.terms, &names)?, read_terms(&self.closures, &names)?);
        let readings = read_readings(self.readings, schema)?;
        let is_read = |index: usize| readings.iter().any(|reading| reading.index == index);
        let columns = [&self.coefficients, &self.standard_errors, &self.variations];
        check(
            terms.is_sorted_by(|one, next| one < next)
                && terms.iter().chain(&closures).all(|term| {
                    !matches!(term, EffectTerm::Drift | EffectTerm::Level)
                        && term.predictor().is_none_or(is_read)
                })
                && columns.iter().all(|values| {
                    values.len() == terms.len() && values.iter().all(|value| value.is_finite())
                })
                && self.covered.iter().all(|&index| index < schema.predictors.len())
                && self.added_unit.is_none_or(|unit| is_moderate(unit) && unit > 0.0)
                && is_moderate(self.level),
        )?;
        let size = |at: usize| Coefficient {
            coefficient: f64::from(self.coefficients[at]),
            standard_error: self.standard_errors[at],
            variation: self.variations[at],
        };
        Ok(Effects {
            link: self.added_unit.map_or(Link::Multiply, |unit| Link::Add { unit }),
            stamps_start: self.stamps_start,
            sizes: (0..terms.len()).map(size).collect(),
            readings,
            terms,
            closed_days: closures,
            level: self.level,
            covered: self.covered,
            covers_calendar: self.covers_calendar,
        })
    }
}

impl SharedRecord {
    pub fn of(shared: &SharedEffects) -> Self {
        let (mut names, Learned { terms, common, attributes }) = (Vec::new(), &shared.learned);
        let attribute = |attribute: &Attribute| {
            let Attribute { index, values, terms, variances: spreads, offsets: deviations } =
                attribute.clone();
            AttributeRecord { attribute: index, values, terms, spreads, deviations }
        };
        let launch = |PeerLevel { level, between, within, is_positive, zero_share }| LaunchRecord {
            level,
            between,
            within,
            is_positive,
            zero_share,
        };
        Self {
            readings: shared.readings.iter().map(ReadingRecord::from).collect(),
            closures: shared.closed_days.iter().map(|term| write_term(term, &mut names)).collect(),

            multiplies: shared.multiplies,
            stamps_start: shared.stamps_start,
            terms: terms.iter().map(|term| write_term(term, &mut names)).collect(),
            names,
            means: common.iter().map(|belief| belief.mean).collect(),
            doubts: common.iter().map(|belief| belief.mean_variance).collect(),
            spreads: common.iter().map(|belief| belief.spread).collect(),
            attributes: attributes.iter().map(attribute).collect(),
            typical: shared.typical.map(launch),
            sizings: shared
                .sizings
                .iter()
                .map(|&Sizing { attribute, is_logarithmic, centre, range: limits, slope }| SizingRecord {
                    attribute,
                    is_logarithmic,
                    centre,
                    limits,
                    slope,
                })
                .collect(),
            opening: shared.opening,
            unit: shared.unit,
        }
    }

    pub fn restore(self, schema: &Schema) -> Result<SharedEffects> {
        let names: Vec<Arc<str>> = self.names.into_iter().map(Arc::from).collect();
        let (terms, closures) = (read_terms(&self.terms, &names)?, read_terms(&self.closures, &names)?);
        let is_variance = |value: &f64| (0.0..f64::from(f32::MAX)).contains(value);
        let is_sound = |launch: &LaunchRecord| {
            [launch.level.abs(), launch.between, launch.within, self.unit]
                .iter()
                .all(|value| is_moderate(*value) && *value >= 0.0)
        };
        check(
            terms.is_sorted_by(|one, next| one < next)
                && closures.iter().all(|term| {
                    term.predictor().is_none() && !matches!(term, EffectTerm::Drift | EffectTerm::Level)
                })
                && [&self.means, &self.doubts, &self.spreads]
                    .iter()
                    .all(|values| values.len() == terms.len())
                && self.means.iter().all(|mean| is_variance(&mean.abs()))
                && self.doubts.iter().chain(&self.spreads).all(is_variance)
                && self.attributes.iter().all(|attribute| attribute.is_sound(terms.len()))
                && self.sizings.iter().all(|sizing| is_moderate(sizing.slope) && is_moderate(sizing.centre))
                && self.opening.is_none_or(|position| position.unsigned_abs() <= 1 << 62)
                && self.typical.as_ref().is_none_or(is_sound),
        )?;
        let common = (0..terms.len())
            .map(|at| PanelPrior {
                mean: self.means[at],
                mean_variance: self.doubts[at],
                spread: self.spreads[at],
            })
            .collect();
        let attribute = |AttributeRecord { attribute, values, terms, spreads, deviations }| Attribute {
            index: attribute,
            values,
            terms,
            variances: spreads,
            offsets: deviations,
        };
        let launch = |LaunchRecord { level, between, within, is_positive, zero_share }| PeerLevel {
            level,
            between,
            within,
            is_positive,
            zero_share,
        };
        Ok(SharedEffects {
            readings: read_readings(self.readings, schema)?,
            closed_days: closures,

            multiplies: self.multiplies,
            stamps_start: self.stamps_start,
            learned: Learned {
                terms,
                common,
                attributes: self.attributes.into_iter().map(attribute).collect(),
            },
            typical: self.typical.map(launch),
            sizings: self
                .sizings
                .iter()
                .map(|&SizingRecord { attribute, is_logarithmic, centre, limits, slope }| Sizing {
                    attribute,
                    is_logarithmic,
                    centre,
                    range: limits,
                    slope,
                })
                .collect(),
            opening: self.opening,
            unit: self.unit,
        })
    }
}

impl AttributeRecord {
    fn is_sound(&self, terms: usize) -> bool {
        self.terms.iter().all(|&term| (term as usize) < terms)
            && self.spreads.len() == self.terms.len()
            && self.values.len().checked_mul(self.terms.len()) == Some(self.deviations.len())
            && self.deviations.iter().all(|value| value.is_finite())
            && self.spreads.iter().all(|value| (0.0..f32::MAX).contains(value))
    }
}

fn check(is_sound: bool) -> Result<()> {
    if is_sound { Ok(()) } else { Err(damaged("its effects make no sense")) }
}

/// Whether a product with a coefficient and a factor stays finite.
fn is_moderate(value: f64) -> bool {
    value.abs() < 1e200
}

impl From<&Reading> for ReadingRecord {
    fn from(&Reading { index, role, is_like_price, ordinary, unit, range, knots }: &Reading) -> Self {
        let role = match role {
            Role::Flag => RoleRecord::Flag,
            Role::Category => RoleRecord::Category,
            Role::Price => RoleRecord::Price,
            Role::Number => RoleRecord::Number,
        };
        Self { predictor: index, role, is_like_price, ordinary, unit, range, knots }
    }
}

fn read_readings(records: Vec<ReadingRecord>, schema: &Schema) -> Result<Vec<Reading>> {
    check(records.is_sorted_by(|one, next| one.predictor < next.predictor))?;
    let read = |ReadingRecord { predictor, role, is_like_price, ordinary, unit, range, knots }| {
        let role = match role {
            RoleRecord::Flag => Role::Flag,
            RoleRecord::Category => Role::Category,
            RoleRecord::Price => Role::Price,
            RoleRecord::Number => Role::Number,
        };
        let is_of_kind = |known: &crate::panel::Predictor| {
            matches!(known.kind, Kind::Categorical(_)) == (role == Role::Category)
        };
        let are_small = range.iter().chain(knots.iter().flatten()).all(|value| value.abs() < 1e30);
        let is_sound =
            is_moderate(ordinary) && is_moderate(unit) && unit > 0.0 && are_small && range[0] <= range[1];
        check(is_sound && schema.predictors.get(predictor).is_some_and(is_of_kind))?;
        let is_like_price = is_like_price || role == Role::Price;
        Ok(Reading { index: predictor, role, is_like_price, ordinary, unit, range, knots })
    };
    records.into_iter().map(read).collect()
}

fn write_term(term: &EffectTerm, names: &mut Vec<String>) -> TermRecord {
    let mut place = |name: &str| {
        names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        }) as i32
    };
    match *term {
        EffectTerm::Drift => [0, 0, 0, 0],
        EffectTerm::Predictor { index, part: Part::Slope } => [1, index as i32, 0, 0],
        EffectTerm::Predictor { index, part: Part::Category(code) } => [2, index as i32, code.into(), 0],
        EffectTerm::Predictor { index, part: Part::Lag(steps) } => [3, index as i32, i32::from(steps) - 1, 0],
        EffectTerm::Predictor { index, part: Part::CategoryLag(code, steps) } => {
            [41, index as i32, code.into(), steps.into()]
        }
        EffectTerm::Event { ref name, part: EventPart::Weekday(weekday) } => {
            [42, place(name), weekday.into(), 0]
        }
        EffectTerm::Window { ref name, days, shape } => {
            [43, place(name), days.into(), (shape == WindowShape::Ramp).into()]
        }
        EffectTerm::Predictor { index, part: Part::Below } => [4, index as i32, 0, 0],
        EffectTerm::Predictor { index, part: Part::Above } => [5, index as i32, 0, 0],
        EffectTerm::Event { ref name, part: EventPart::On } => [6, place(name), 0, 0],
        EffectTerm::Event { ref name, part: EventPart::Before } => [7, place(name), 0, 0],
        EffectTerm::Event { ref name, part: EventPart::After } => [8, place(name), 0, 0],
        EffectTerm::Event { ref name, part: EventPart::Day(shift) } => [9, place(name), shift.into(), 0],
        EffectTerm::Holiday { shift } => [10, shift.into(), 0, 0],
        EffectTerm::WeekendHoliday => [11, 0, 0, 0],
        EffectTerm::Bridge => [12, 0, 0, 0],
        EffectTerm::HolidayOn(weekday) => [13, weekday.into(), 0, 0],
        EffectTerm::Named { ref name, shift } => [14, place(name), shift.into(), 0],
        EffectTerm::YearEnd { before, after } => [15, before.into(), after.into(), 0],
        EffectTerm::Easter { first, last } => [16, first.into(), last.into(), 0],
        EffectTerm::Date { month, day } => [17, month.into(), day.into(), 0],
        EffectTerm::WeekdayFrom { month, day, weekday } => [18, month.into(), day.into(), weekday.into()],
        EffectTerm::Stretch { month, day, days } => [19, month.into(), day.into(), days.into()],
        EffectTerm::Age(stage) => [44, stage.into(), 0, 0],
        EffectTerm::Month(month) => [40, month.into(), 0, 0],
        EffectTerm::DayOfMonth(day) => [20, day.into(), 0, 0],
        EffectTerm::FirstWorkingDay => [21, 0, 0, 0],
        EffectTerm::LastWorkingDay => [22, 0, 0, 0],
        EffectTerm::WorkingDays => [23, 0, 0, 0],
        EffectTerm::Weekdays(weekday) => [24, weekday.into(), 0, 0],
        EffectTerm::Place(place) => [25, place.into(), 0, 0],
        EffectTerm::Hour(hour) => [29, hour.into(), 0, 0],
        EffectTerm::Level => [26, 0, 0, 0],
        EffectTerm::Wave { cycle: Cycle::Year, harmonic, is_cosine } => {
            [27, harmonic.into(), is_cosine.into(), 0]
        }
        EffectTerm::Wave { cycle: Cycle::Month, harmonic, is_cosine } => {
            [28, harmonic.into(), is_cosine.into(), 0]
        }
    }
}

fn read_terms(records: &[TermRecord], names: &[Arc<str>]) -> Result<Vec<EffectTerm>> {
    check(records.len() <= MOST_TERMS)?;
    records
        .iter()
        .map(|&record| read_term(record, names).ok_or_else(|| damaged("it has an unknown effect")))
        .collect()
}

/// The patterns hold each field to what its term can have.
fn read_term(record: TermRecord, names: &[Arc<str>]) -> Option<EffectTerm> {
    let name = || names.get(usize::try_from(record[1]).ok()?).cloned();
    let predictor = |part| Some(EffectTerm::Predictor { index: usize::try_from(record[1]).ok()?, part });
    let event = |part| Some(EffectTerm::Event { name: name()?, part });
    let wave = |cycle: Cycle| {
        let harmonic =
            u8::try_from(record[1]).ok().filter(|harmonic| (1..=cycle.harmonics()).contains(harmonic))?;
        Some(EffectTerm::Wave { cycle, harmonic, is_cosine: record[2] != 0 })
    };
    Some(match record {
        [0, ..] => EffectTerm::Drift,
        [1, ..] => predictor(Part::Slope)?,
        [2, _, code @ 0..=9999, _] => predictor(Part::Category(code as u16))?,
        [3, _, earlier @ 0..=99, _] => predictor(Part::Lag(1 + earlier as u8))?,
        [41, _, code @ 0..=9999, steps @ 1..=100] => predictor(Part::CategoryLag(code as u16, steps as u8))?,
        [42, _, weekday @ 0..=6, _] => event(EventPart::Weekday(weekday as u8))?,
        [43, _, days @ (-366..=-1 | 1..=366), is_ramp] => EffectTerm::Window {
            name: name()?,
            days: days as i16,
            shape: if is_ramp == 0 { WindowShape::Flat } else { WindowShape::Ramp },
        },
        [4, ..] => predictor(Part::Below)?,
        [5, ..] => predictor(Part::Above)?,
        [6, ..] => event(EventPart::On)?,
        [7, ..] => event(EventPart::Before)?,
        [8, ..] => event(EventPart::After)?,
        [9, _, shift @ -366..=366, _] => event(EventPart::Day(shift as i16))?,
        [10, shift @ -7..=7, ..] => EffectTerm::Holiday { shift: shift as i8 },
        [11, ..] => EffectTerm::WeekendHoliday,
        [12, ..] => EffectTerm::Bridge,
        [13, weekday @ 0..=6, ..] => EffectTerm::HolidayOn(weekday as u8),
        [14, _, shift @ -7..=7, _] => EffectTerm::Named { name: name()?, shift: shift as i8 },
        [15, before @ 1..=30, after @ 0..=30, _] => {
            EffectTerm::YearEnd { before: before as u8, after: after as u8 }
        }
        [16, first @ -99..=99, last @ -99..=99, _] => {
            EffectTerm::Easter { first: first as i8, last: last as i8 }
        }
        [17, month @ 1..=12, day @ 1..=31, _] => EffectTerm::Date { month: month as u8, day: day as u8 },
        [18, month @ 1..=12, day @ 1..=31, weekday @ 0..=6] => {
            EffectTerm::WeekdayFrom { month: month as u8, day: day as u8, weekday: weekday as u8 }
        }
        [19, month @ 1..=12, day @ 1..=31, days @ 1..=360] => {
            EffectTerm::Stretch { month: month as u8, day: day as u8, days: days as u16 }
        }
        [40, month @ 1..=12, ..] => EffectTerm::Month(month as u8),
        [20, day @ 1..=31, ..] => EffectTerm::DayOfMonth(day as u8),
        [44, stage @ 0..=9, ..] => EffectTerm::Age(stage as u8),
        [21, ..] => EffectTerm::FirstWorkingDay,
        [22, ..] => EffectTerm::LastWorkingDay,
        [23, ..] => EffectTerm::WorkingDays,
        [24, weekday @ 0..=6, ..] => EffectTerm::Weekdays(weekday as u8),
        [25, place @ 0..=11, ..] => EffectTerm::Place(place as u16),
        [29, hour @ 0..=23, ..] => EffectTerm::Hour(hour as u8),
        [26, ..] => EffectTerm::Level,
        [27, ..] => wave(Cycle::Year)?,
        [28, ..] => wave(Cycle::Month)?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_term_is_written_as_it_was_read() {
        let names: Vec<Arc<str>> = vec!["Fair".into(), "Sale".into()];
        for kind in (0..=29).chain(40..=44) {
            let term = read_term([kind, 1, 1, 1], &names).unwrap();
            let mut written = vec!["Fair".to_string(), "Sale".to_string()];
            let record = write_term(&term, &mut written);
            assert_eq!((record[0], read_term(record, &names)), (kind, Some(term)));
        }
        assert_eq!(
            [[30, 0, 0, 0], [17, 13, 1, 0], [14, 2, 0, 0], [27, 0, 0, 0]].map(|bad| read_term(bad, &names)),
            [None, None, None, None]
        );
    }
}
