//! Sales with absent rows and no zeros are usually an export that left the zeros out.

use super::aggregate::Aggregate;
use super::plan::Plan;
use super::request::Request;
use super::unit::Unit;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What a table, or a part of one, shows of that.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// The first row that is absent, in words.
    absence: Option<String>,
    gaps: Gaps,
    /// One for each target.
    tallies: Vec<Tally>,
}

impl Evidence {
    /// There is none where the user has said what absent rows mean.
    pub fn of(plan: &Plan) -> Self {
        let (Some(data), None) = (plan.data, plan.request.missing_rows) else { return Self::default() };
        let absence = plan.request.names.iter().zip(&plan.units).find_map(|(name, unit)| {
            let gap = unit.data.widest_gap().filter(|gap| gap.steps > 1)?;
            let stamp = plan.schema.grid.position_text(unit.data.position(gap.next_row - 1) + 1);
            Some(format!("{} has none for {stamp}", plan.schema.label(name, None)))
        });
        // Only a part must tally its values for the sake of other parts' gaps.
        if absence.is_none() && plan.request.whole.is_none() {
            return Self::default();
        }
        let targets = data.rows.columns[..plan.schema.targets.len()].iter().flatten();
        Self {
            absence,
            gaps: plan.units.iter().map(Gaps::of).fold(Gaps::default(), Gaps::merged),
            tallies: targets.map(|column| Tally::of((0..data.rows.len).map(|row| column.get(row)))).collect(),
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.tallies.resize(other.tallies.len().max(self.tallies.len()), Tally::default());
        for (sum, tally) in self.tallies.iter_mut().zip(other.tallies) {
            sum.add(tally);
        }
        Self {
            absence: self.absence.into_iter().chain(other.absence).min(),
            gaps: self.gaps.merged(other.gaps),
            tallies: self.tallies,
        }
    }

    pub fn refuse_export(&self, request: &Request) -> Result<()> {
        let Some(absence) = &self.absence else { return Ok(()) };
        // Readings that are averaged, or picked from, are not amounts.
        let sparse = self.gaps.prevail() && matches!(request.aggregate, None | Some(Aggregate::Sum));
        for (name, tally) in request.schema.targets.iter().zip(&self.tallies) {
            let finding = if tally.looks_like_counts() {
                format!(
                    "rows are absent ({absence}), and column '{name}' holds small whole numbers but never 0"
                )
            } else if sparse && tally.looks_like_amounts() {
                format!("most rows are absent ({absence}), and column '{name}' is never 0")
            } else {
                continue;
            };
            return Err(Error::Data(format!(
                "{finding}. If an absent row means 0, as in a sales export, pass missing_rows='zero'; if its value \
                 is not known, pass missing_rows='unknown'"
            )));
        }
        Ok(())
    }
}

/// The kinds of value that a target has.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    zero: bool,
    fraction: bool,
    one_to_three: bool,
    /// The small values less the large ones.
    small_majority: i64,
    /// The least and the greatest value.
    range: Option<(f64, f64)>,
}

impl Tally {
    /// A seller of more than this in a step seldom has a step with none.
    const SMALL: f64 = 50.0;

    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut tally = Self::default();
        for value in values.filter(|value| value.is_finite()) {
            tally.add(Self {
                zero: value == 0.0,
                fraction: value.fract() != 0.0,
                one_to_three: (1.0..=3.0).contains(&value),
                small_majority: if value.abs() <= Self::SMALL { 1 } else { -1 },
                range: Some((value, value)),
            });
            if tally.zero {
                break;
            }
        }
        tally
    }

    fn add(&mut self, other: Self) {
        self.zero |= other.zero;
        self.fraction |= other.fraction;
        self.one_to_three |= other.one_to_three;
        self.small_majority += other.small_majority;
        self.range = self.range.into_iter().chain(other.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    fn looks_like_counts(&self) -> bool {
        !self.zero && !self.fraction && self.one_to_three && self.small_majority > 0
    }

    /// Sales are one unit's worth or several. What varies by less is a level, such as a price or a weight.
    fn looks_like_amounts(&self) -> bool {
        !self.zero && self.range.is_some_and(|(low, high)| high == low || high >= 2.0 * low)
    }
}

/// How absent rows are spread among the others.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Gaps {
    count: i64,
    /// The absent steps less the present ones.
    absent_majority: i64,
}

impl Gaps {
    /// A gap counts for no more steps than this, so that outages weigh little.
    const LONGEST: i64 = 7;
    /// Fewer may be closed times that a short table cannot prove.
    const FEWEST: i64 = 20;

    fn of(unit: &Unit) -> Self {
        let Some(positions) = unit.data.scattered() else {
            return Self { count: 0, absent_majority: -(unit.data.len() as i64) };
        };
        let mut gaps = Self::default();
        for absent in positions.windows(2).map(|pair| pair[1] - pair[0] - 1).filter(|&absent| absent >= 0) {
            gaps.count += i64::from(absent > 0);
            gaps.absent_majority += absent.min(Self::LONGEST) - 1;
        }
        gaps
    }

    fn merged(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            absent_majority: self.absent_majority + other.absent_majority,
        }
    }

    fn prevail(&self) -> bool {
        self.count >= Self::FEWEST && self.absent_majority > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_amounts_are_told_from_levels() {
        let tally = |values: &[f64]| Tally::of(values.iter().copied());
        assert!(tally(&[1.0, 4.0, 2.0]).looks_like_counts());
        assert!(!tally(&[1.0, 0.0, 2.0]).looks_like_counts());
        assert!(tally(&[9.5, 19.0]).looks_like_amounts());
        assert!(!tally(&[71.2, 72.9]).looks_like_amounts());
    }
}
