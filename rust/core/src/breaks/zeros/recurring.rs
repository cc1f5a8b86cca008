//! Whether a series is closed at some kind of time, such as at night, on Sundays or while a flag is up.

use crate::elementary::ln;

/// A kind of time is closed once its zeros would be this unlikely by chance.
const SIGNIFICANCE: f64 = 1e-3;
/// Even a steady seller is shut this often, so two holidays a week apart close no weekday. A closed time is open as often.
const EXCEPTIONS: f64 = 0.05;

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
    /// The rows that come a season after a sale, and the zeros among them. Times that are always closed are in neither.
    after_sale: u32,
    lapses: u32,
}

/// The latest visits to a kind of time.
#[derive(Default)]
struct Visits {
    tally: Tally,
    /// The zeros that count as evidence.
    zeros: u32,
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

    /// Positive if the series is closed in these rows, which come latest first, and the more so the surer that is. It is
    /// the logarithm of how much less likely their zeros are than the significance asks. Opening hours change, so the
    /// rows count only as far back as makes that greatest.
    pub fn closedness(&self, rows: impl Iterator<Item = usize>) -> f64 {
        let mut visits = Visits { earliest: self.values.len(), ..Visits::default() };
        let (mut surprise, mut is_stock_out) = (0.0_f64, false);
        for row in rows.filter(|&row| !self.values[row].is_nan()) {
            if self.values[row] > 0.0 {
                surprise = surprise.max(self.surprise(&visits, EXCEPTIONS));
                if visits.zeros <= visits.tally.sales {
                    return surprise + ln(SIGNIFICANCE);
                }
            } else if visits.zeros == 0 || self.has_sale(row, visits.earliest) {
                visits.zeros += 1;
                let end = self.values.len().min(row + self.season + 1);
                is_stock_out = end < self.values.len() && !self.has_sale(row, end);
            } else if row + 1 == visits.earliest && !is_stock_out {
                // Other zeros with no sale between them are one pause, and count once.
                visits.zeros += 1;
            }
            (visits.tally, visits.earliest) = (self.with_row(visits.tally, row), row);
        }
        let least_chance = if visits.tally.sales > 0 { EXCEPTIONS } else { 0.0 };
        surprise.max(self.surprise(&visits, least_chance)) + ln(SIGNIFICANCE)
    }

    /// Minus the logarithm of the visits' chance, were they like other rows: all, or those since the earliest visit.
    fn surprise(&self, visits: &Visits, least_chance: f64) -> f64 {
        let (all, own, before) =
            (self.tallies[self.values.len()], visits.tally, self.tallies[visits.earliest]);
        let (lapses, after_sale) = (all.lapses - own.lapses, all.after_sale - own.after_sale);
        let always = (f64::from(lapses) + 0.5) / (f64::from(after_sale) + 1.0);
        let lately = f64::from(lapses - before.lapses) / f64::from((after_sale - before.after_sale).max(1));
        f64::from(own.sales) * ln(EXCEPTIONS)
            - f64::from(visits.zeros) * ln(always.max(lately).max(least_chance))
    }

    fn has_sale(&self, first: usize, end: usize) -> bool {
        self.tallies[end].sales > self.tallies[first].sales
    }

    fn with_row(&self, tally: Tally, row: usize) -> Tally {
        let value = self.values[row];
        let follows_sale = row >= self.season && self.values[row - self.season] > 0.0 && !value.is_nan();
        Tally {
            sales: tally.sales + u32::from(value > 0.0),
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
    fn days_in_a_row_are_closed_unless_the_pause_goes_on_without_them() {
        assert!(is_closed(|row| (100..105).contains(&row), |row| (100..105).contains(&row)));
        assert!(!is_closed(|row| (90..130).contains(&row), |row| (100..105).contains(&row)));
    }
}
