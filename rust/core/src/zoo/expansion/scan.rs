//! Scans of columns against a residual, at all lags at once.

use crate::features::Smooth;
use crate::regression::products::{dot, sliding_dots};
use crate::simd::vectorised;
use crate::stats::{deviation, mean};

/// How a column enters a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Lag(usize),
    /// A moving average.
    Window(u32),
    /// Its distance from its mean, which shows an effect that turns.
    Distance,
    Category(usize),
}

/// A form, and the squares that it would remove from a residual.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gain {
    pub form: Form,
    pub squares: f64,
}

impl Gain {
    fn or_better(self, other: Self) -> Self {
        if other.squares > self.squares { other } else { self }
    }
}

/// The latest rows of a history that are scanned, and how many before them lags may read.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub end: usize,
    pub rows: usize,
    pub lags: usize,
}

/// A column's values in a window. Numbers are standardised, with 0 for a blank.
pub(super) struct ScannedColumn {
    window: Window,
    values: Vec<f64>,
    categories: usize,
    /// The shortest lag at which it will be known.
    least_lag: usize,
}

impl ScannedColumn {
    pub fn new(column: &[f64], categories: usize, window: Window, least_lag: usize) -> Self {
        let start = window.end - window.rows - window.lags;
        let mut values = column[start.min(column.len())..window.end.min(column.len())].to_vec();
        values.resize(window.rows + window.lags, f64::NAN);
        if categories == 0 {
            vectorised(
                #[inline(always)]
                || {
                    let (centre, share) = (mean(&values), deviation(&values).max(f64::MIN_POSITIVE).recip());
                    values.iter_mut().for_each(|value| {
                        *value = if value.is_nan() { 0.0 } else { (*value - centre) * share }
                    });
                },
            );
        }
        Self { window, values, categories, least_lag: least_lag.min(window.lags) }
    }

    pub fn lagged(&self, lag: usize) -> &[f64] {
        &self.values[self.window.lags - lag..][..self.window.rows]
    }

    pub fn values(&self, form: Form) -> Vec<f64> {
        let freshest = self.lagged(self.least_lag).iter();
        match form {
            Form::Lag(lag) => self.lagged(lag).to_vec(),
            Form::Distance => freshest.map(|value| value.abs()).collect(),
            Form::Category(code) => freshest.map(|value| f64::from(*value == code as f64)).collect(),
            Form::Window(window) => {
                let mut means = vec![0.0; self.values.len()];
                Smooth::Sma(window).apply(&self.values, &mut means);
                means[self.window.lags - self.least_lag..][..self.window.rows].to_vec()
            }
        }
    }

    fn gain(&self, form: Form, residuals: &[f64]) -> Gain {
        let values = self.values(form);
        let centre = vectorised(
            #[inline(always)]
            || mean(&values),
        );
        let norm = dot(&values, &values) - values.len() as f64 * centre * centre;
        Gain { form, squares: if norm > 1e-9 { dot(&values, residuals).powi(2) / norm } else { 0.0 } }
    }

    /// The form that is closest in angle to the residuals: a lag up to `longest`, or with `any_form`, another.
    pub fn best_form(&self, residuals: &[f64], longest: usize, any_form: bool) -> Gain {
        let nothing = Gain { form: Form::Lag(self.least_lag), squares: 0.0 };
        if self.categories > 0 {
            return (0..self.categories)
                .map(|code| self.gain(Form::Category(code), residuals))
                .fold(nothing, Gain::or_better);
        }
        let products = self.lagged_products(residuals, longest);
        let norm =
            dot(&self.values, &self.values).max(1e-9) * self.window.rows as f64 / self.values.len() as f64;
        let lagged =
            |(product, lag): (&f64, usize)| Gain { form: Form::Lag(lag), squares: product * product / norm };
        let best = products.iter().zip(self.least_lag..).map(lagged).fold(nothing, Gain::or_better);
        if !any_form {
            return best;
        }
        // For independent values, a window's sum has `window` times their squares.
        let (mut sum, mut averaged) = (0.0, nothing);
        for (product, window) in products.iter().zip(1..) {
            sum += product;
            averaged = averaged
                .or_better(Gain { form: Form::Window(window), squares: sum * sum / f64::from(window) });
        }
        let best = best.or_better(self.gain(Form::Distance, residuals));
        if matches!(averaged.form, Form::Window(2..)) {
            best.or_better(self.gain(averaged.form, residuals))
        } else {
            best
        }
    }

    /// The window whose mean is closest in angle to the target itself. The target's own lags hide it
    /// from a residual, as they hold most of that mean already.
    pub fn best_window(&self, target: &Self, longest: usize) -> u32 {
        let with_itself = self.lagged_products(self.lagged(0), longest);
        let with_target = self.lagged_products(target.lagged(0), longest);
        let (mut sum, mut overlap, mut norm) = (0.0, 0.0, 0.0);
        let (mut best_window, mut best_squares) = (1, 0.0);
        for ((own, product), window) in with_itself.iter().zip(with_target).zip(1..) {
            sum += product;
            overlap += own;
            norm += 2.0 * overlap - with_itself[0];
            if sum * sum / norm > best_squares {
                (best_window, best_squares) = (window, sum * sum / norm);
            }
        }
        best_window
    }

    /// The products of `values` with the column at each lag from its least to `longest`.
    fn lagged_products(&self, values: &[f64], longest: usize) -> Vec<f64> {
        let longest = longest.max(self.least_lag);
        let mut products = vec![0.0; longest + 1 - self.least_lag];
        sliding_dots(
            values,
            &self.values[self.window.lags - longest..self.values.len() - self.least_lag],
            &mut products,
        );
        products.reverse();
        products
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_found_from_its_own_values() {
        let noise: Vec<f64> = (0..600).map(|row| f64::from(row * row).sin()).collect();
        let column = ScannedColumn::new(&noise, 0, Window { end: 600, rows: 500, lags: 30 }, 2);
        for form in [Form::Lag(2), Form::Lag(17), Form::Window(9), Form::Distance] {
            let values = column.values(form);
            let residuals: Vec<f64> = values.iter().map(|value| value - mean(&values)).collect();
            assert_eq!(column.best_form(&residuals, 30, true).form, form);
        }
    }
}
