//! Whether a series is closed at some kind of time, such as at night, on Sundays or while a flag is up.

use crate::elementary::ln;

/// A kind of time is closed once its zeros would be this unlikely by chance.
const SIGNIFICANCE: f64 = 1e-3;
/// Even a steady seller is shut this often, so two holidays a week apart close no weekday. A closed time may be open as often.
const EXCEPTIONS: f64 = 0.05;
/// The share of all rows that are 0 counts as so many rows after a sale, as a slow seller has few of those.
const PRIOR_ROWS: f64 = 3.0;

/// Where a series that is never negative sold, and where it did not.
pub struct Zeros<'a> {
    values: &'a [f64],
    season: usize,
    /// Of the rows before each, and of all.
    tallies: Vec<Tally>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    sales: u32,
    zeros: u32,
    /// The rows that come a season after a sale, and the zeros among them. Times that are always closed are in neither.
    after_sale: u32,
    lapses: u32,
}

/// The latest visits to a kind of time.
#[derive(Clone, Copy, Default)]
struct Visits {
    tally: Tally,
    /// How many of their zeros count.
    evidence: u32,
    earliest: usize,
}

impl<'a> Zeros<'a> {
    pub fn new(values: &'a [f64], season: usize) -> Self {
        let mut zeros = Self { values, season, tallies: vec![Tally::default(); values.len() + 1] };
        for row in 0..values.len() {
            zeros.tallies[row + 1] = zeros.with_row(zeros.tallies[row], row);
        }
        zeros
    }

    /// Positive if the series is closed in these rows, which come latest first. It is the logarithm of how much less
    /// likely their zeros are than the significance asks.
    pub fn closedness(&self, rows: impl Iterator<Item = usize>) -> f64 {
        let mut all = Visits { earliest: self.values.len(), ..Visits::default() };
        let (mut since_last_sale, mut stayed_zero, mut is_stock_out) = (None, 0, false);
        for row in rows.filter(|&row| !self.values[row].is_nan()) {
            if self.values[row] > 0.0 {
                if since_last_sale.get_or_insert(all).evidence == 0 {
                    return ln(SIGNIFICANCE);
                }
            } else if all.evidence == 0 || self.has_sale(row, all.earliest) {
                all.evidence += 1;
                let end = row + self.season + 1;
                is_stock_out = end < self.values.len() && !self.has_sale(row, end);
            } else if row + 1 == all.earliest && !is_stock_out {
                // Other zeros with no sale between them are one pause, and count once.
                all.evidence += 1;
            }
            let is_zero_twice = self.values[row] == 0.0 && self.values.get(all.earliest) == Some(&0.0);
            stayed_zero += u32::from(since_last_sale.is_some() && is_zero_twice);
            (all.tally, all.earliest) = (self.with_row(all.tally, row), row);
        }
        let surprise = match since_last_sale {
            None => self.surprise(all, 0.0),
            Some(_) if f64::from(all.tally.sales) <= EXCEPTIONS * f64::from(all.tally.zeros) => {
                self.surprise(all, EXCEPTIONS)
            }
            // Opening hours may have changed, but a quiet time has had such runs of zeros before.
            Some(latest) => {
                let earlier_zeros = all.tally.zeros - latest.tally.zeros;
                let zero_share = f64::from(earlier_zeros) / f64::from(earlier_zeros + all.tally.sales);
                let persistence = f64::from(stayed_zero) / f64::from(earlier_zeros + 1);
                self.surprise(latest, zero_share.max(persistence).max(EXCEPTIONS))
            }
        };
        surprise + ln(SIGNIFICANCE)
    }

    /// Minus the logarithm of the chance of the visits' zeros, were they like other rows: all, or those since the earliest.
    fn surprise(&self, visits: Visits, least_chance: f64) -> f64 {
        let (all, own, before) =
            (self.tallies[self.values.len()], visits.tally, self.tallies[visits.earliest]);
        let (lapses, after_sale) = (all.lapses - own.lapses, all.after_sale - own.after_sale);
        let zero_share = f64::from(all.zeros) / f64::from((all.zeros + all.sales).max(1));
        let always =
            (f64::from(lapses) + 0.5 + PRIOR_ROWS * zero_share) / (f64::from(after_sale) + 0.5 + PRIOR_ROWS);
        let lately = f64::from(lapses - before.lapses) / f64::from((after_sale - before.after_sale).max(1));
        -f64::from(visits.evidence) * ln(always.max(lately).max(least_chance))
    }

    fn has_sale(&self, first: usize, end: usize) -> bool {
        self.tallies[end].sales > self.tallies[first].sales
    }

    fn with_row(&self, tally: Tally, row: usize) -> Tally {
        let value = self.values[row];
        let follows_sale = row >= self.season && self.values[row - self.season] > 0.0 && !value.is_nan();
        Tally {
            sales: tally.sales + u32::from(value > 0.0),
            zeros: tally.zeros + u32::from(value == 0.0),
            after_sale: tally.after_sale + u32::from(follows_sale),
            lapses: tally.lapses + u32::from(follows_sale && value == 0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_closed(zeros: impl Fn(usize) -> bool, kind: impl Fn(usize) -> bool) -> bool {
        let values: Vec<f64> = (0..400).map(|row| if zeros(row) { 0.0 } else { 9.0 }).collect();
        Zeros::new(&values, 7).closedness((0..400).rev().filter(|&row| kind(row))) > 0.0
    }

    #[test]
    fn one_opening_is_an_exception_unless_it_is_the_latest() {
        assert!(is_closed(|row| row % 7 == 0 && row != 392, |row| row % 7 == 0));
        assert!(!is_closed(|row| row % 7 == 0 && row != 399, |row| row % 7 == 0));
    }

    #[test]
    fn a_run_of_zeros_closes_a_busy_time_and_not_a_quiet_one() {
        assert!(is_closed(|row| row % 7 == 0 && row > 370, |row| row % 7 == 0));
        assert!(!is_closed(|row| row % 7 == 0 && (row > 370 || row % 21 != 0), |row| row % 7 == 0));
    }

    #[test]
    fn days_in_a_row_are_closed_unless_the_pause_goes_on_without_them() {
        assert!(is_closed(|row| (100..105).contains(&row), |row| (100..105).contains(&row)));
        assert!(!is_closed(|row| (90..130).contains(&row), |row| (100..105).contains(&row)));
    }
}
