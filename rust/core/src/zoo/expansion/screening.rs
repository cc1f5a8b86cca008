//! Screening: which columns get candidates, and at which lags beyond the usual ones.
//!
//! A wide table never gets a full Gram matrix. Each column is scanned against a residual at all
//! lags, the best one joins a least-squares fit, and the scan repeats on the new residual.

use crate::Result;
use crate::features::Smooth;
use crate::panel::Kind;
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::regression::products::{dot, sliding_dots};
use crate::simd::vectorised;
use crate::stats::{deviation, mean, range};
use crate::threads::Job;
use crate::zoo::series::{History, Profile};
use crate::zoo::situations::Availability;
use rayon::prelude::*;

const SCANNED_ROWS: usize = 4096;
/// After the first scan, only this many of the best columns are scanned again.
const SHORTLIST: usize = 48;
const FULL_COLUMNS: usize = 4;
/// Columns that showed no effect are still tried while there are no more than this many in all.
const TRIED_COLUMNS: usize = 10;
const MOST_COLUMNS: usize = 36;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Full,
    Light,
}

#[derive(Debug, Clone)]
pub struct Screened {
    pub index: usize,
    pub depth: Depth,
    pub lags: Vec<i32>,
    /// The windows of moving averages that stood out.
    pub windows: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Screening {
    pub predictors: Vec<Screened>,
    pub target_lags: Vec<i32>,
    pub is_done: bool,
}

/// How a column entered the fit.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Lag(i32),
    Window(u32),
    /// Its distance from its mean, or a category's flag.
    Bent(f64),
}

/// A column's latest rows, standardised, from the longest lag before the scanned rows on.
struct Column {
    /// `None` is the target.
    index: Option<usize>,
    values: Vec<f64>,
    categories: usize,
    least_lag: usize,
}

struct Scan<'a> {
    history: &'a History<'a>,
    target: &'a [f64],
    rows: usize,
    lags: usize,
}

pub fn screen(
    history: &History,
    profile: &Profile,
    availability: &Availability,
    target: &[f64],
    (first_step, last_step): (u32, u32),
    max_lag: Option<u32>,
    job: &Job,
) -> Result<Screening> {
    let mut usable = informative_columns(history, availability);
    let reach = max_lag.unwrap_or((2 * profile.seasons.main).clamp(24, 96)) as usize;
    let lags = reach.max(profile.seasons.longest() as usize).min(history.rows() / 4).min(SCANNED_ROWS);
    // In a narrow table every column is kept, and the scan only looks for lags.
    let most_rows = if usable.len() <= TRIED_COLUMNS { SCANNED_ROWS / 4 } else { SCANNED_ROWS };
    let scan = Scan { history, target, rows: (history.rows() - lags).min(most_rows), lags };
    let mut found: Vec<(Option<usize>, Form)> = Vec::new();
    if scan.rows >= 24 && (scan.rows >= 200 || !usable.is_empty()) {
        let mut steps = vec![first_step, last_step.min(profile.seasons.main.max(4)).max(first_step)];
        steps.dedup();
        let search =
            |step: u32| scan.search(profile, availability, &usable, step as usize, reach.min(lags), job);
        found = steps.into_par_iter().rev().map(search).collect::<Result<Vec<_>>>()?.concat();
    }
    let rank = |index: usize| found.iter().position(|(column, _)| *column == Some(index));
    usable.sort_by_key(|&index| rank(index).unwrap_or(usize::MAX));
    let effective = usable.iter().take_while(|&&index| rank(index).is_some()).count();
    usable.truncate(if usable.len() <= TRIED_COLUMNS { TRIED_COLUMNS } else { effective.min(MOST_COLUMNS) });

    let forms = |wanted: Option<usize>| {
        found.iter().filter(move |(column, _)| *column == wanted).map(|found| found.1)
    };
    let lags = |wanted: Option<usize>| {
        let mut lags: Vec<i32> = Vec::new();
        for form in forms(wanted) {
            match form {
                Form::Lag(lag) if lag != 0 && !lags.contains(&lag) && lags.len() < 6 => lags.push(lag),
                _ => {}
            }
        }
        lags
    };
    let screened = |(place, index): (usize, usize)| {
        let depth = if place < FULL_COLUMNS && scan.rows >= 100 { Depth::Full } else { Depth::Light };
        let window = |form| if let Form::Window(window) = form { Some(window) } else { None };
        let mut windows: Vec<u32> = forms(Some(index)).filter_map(window).take(1).collect();
        windows.extend((depth == Depth::Full).then(|| scan.plain_window(index, reach.min(scan.lags))));
        Screened { index, depth, lags: lags(Some(index)), windows }
    };
    let mut predictors: Vec<_> = usable.into_par_iter().enumerate().map(screened).collect();
    predictors.sort_by_key(|column| column.index);
    Ok(Screening { predictors, target_lags: lags(None), is_done: true })
}

/// The predictors that are recent, vary within the history, and copy no earlier one.
fn informative_columns(history: &History, availability: &Availability) -> Vec<usize> {
    let mut seen = std::collections::HashMap::new();
    let informative = |&index: &usize| {
        let values = &*history.predictors[index];
        let past = &values[..values.len().min(history.rows())];
        let [low, high] = range(past);
        if availability.predictors[index].until.is_none()
            || low >= high
            || Some(index) == history.schema.holiday
        {
            return false;
        }
        let original = *seen.entry((values.len(), mean(values).0.to_bits())).or_insert(index);
        original == index
            || values.iter().zip(&*history.predictors[original]).any(|(a, b)| a.to_bits() != b.to_bits())
    };
    (0..history.predictors.len()).filter(informative).collect()
}

impl Scan<'_> {
    fn column(&self, index: Option<usize>, least_lag: usize) -> Column {
        let all = index.map_or(self.target, |index| &self.history.predictors[index]);
        let start = self.history.rows() - self.rows - self.lags;
        let mut values = all[start.min(all.len())..all.len().min(self.history.rows())].to_vec();
        values.resize(self.rows + self.lags, f64::NAN);
        let categories = match index.map(|index| &self.history.schema.predictors[index].kind) {
            Some(Kind::Categorical(names)) => names.len(),
            _ => 0,
        };
        if categories == 0 {
            vectorised(
                #[inline(always)]
                || {
                    let (centre, unit) = (mean(&values).0, deviation(&values).max(f64::MIN_POSITIVE));
                    values.iter_mut().for_each(|value| {
                        *value = if value.is_nan() { 0.0 } else { (*value - centre) / unit }
                    });
                },
            );
        }
        Column { index, values, categories, least_lag }
    }

    fn values(&self, column: &Column, form: Form) -> Vec<f64> {
        let at = |values: &[f64], lag: usize| values[self.lags - lag..][..self.rows].to_vec();
        match form {
            Form::Lag(lag) => at(&column.values, lag as usize),
            Form::Window(window) => {
                let mut means = vec![0.0; column.values.len()];
                Smooth::Sma(window).apply(&column.values, &mut means);
                at(&means, column.least_lag)
            }
            Form::Bent(level) => {
                let mut values = at(&column.values, column.least_lag);
                let flags = column.categories > 0;
                values
                    .iter_mut()
                    .for_each(|value| *value = if flags { f64::from(*value == level) } else { value.abs() });
                values
            }
        }
    }

    /// The form of the column that is closest in angle to the residual, with the squares it would remove.
    fn best_form(&self, column: &Column, residuals: &[f64], longest: usize) -> (f64, Form) {
        let gain = |form: Form| {
            let values = self.values(column, form);
            let squares = dot(&values, &values)
                - self.rows as f64
                    * vectorised(
                        #[inline(always)]
                        || mean(&values).0,
                    )
                    .powi(2);
            (if squares > 1e-9 { dot(&values, residuals).powi(2) / squares } else { 0.0 }, form)
        };
        let better = |one: (f64, Form), other: (f64, Form)| if other.0 > one.0 { other } else { one };
        if column.categories > 0 {
            return (0..column.categories)
                .map(|code| gain(Form::Bent(code as f64)))
                .fold((0.0, Form::Lag(0)), better);
        }
        let products = self.lagged_products(column, residuals, longest);
        let squares =
            dot(&column.values, &column.values).max(1e-9) * self.rows as f64 / column.values.len() as f64;
        let lagged = products
            .iter()
            .zip(column.least_lag..)
            .map(|(product, lag)| (product * product / squares, Form::Lag(lag as i32)));
        let best = lagged.fold((0.0, Form::Lag(column.least_lag as i32)), better);
        if column.index.is_none() {
            return best;
        }
        // For independent values, a window's sum has `window` times their squares.
        let sums = products.iter().zip(1..).scan(0.0, |sum, (product, window)| {
            *sum += product;
            Some((*sum * *sum / f64::from(window), Form::Window(window)))
        });
        let window = sums.fold((0.0, Form::Window(1)), better).1;
        let best = if window == Form::Window(1) { best } else { better(best, gain(window)) };
        better(best, gain(Form::Bent(0.0)))
    }

    /// The window whose mean is closest in angle to the target itself. The target's own lags hide it
    /// from a residual, as they hold most of that mean already.
    fn plain_window(&self, index: usize, longest: usize) -> u32 {
        let column = self.column(Some(index), 0);
        let products =
            |with: &Column| self.lagged_products(&column, &self.values(with, Form::Lag(0)), longest);
        let (own, with_target) = (products(&column), products(&self.column(None, 0)));
        let (mut sum, mut overlap, mut squares, mut best) = (0.0, 0.0, 0.0, (0.0, 1));
        for ((own_product, product), window) in own.iter().zip(with_target).zip(1..) {
            (sum, overlap) = (sum + product, overlap + own_product);
            squares += 2.0 * overlap - own[0];
            if sum * sum / squares > best.0 {
                best = (sum * sum / squares, window);
            }
        }
        best.1
    }

    /// The products of `values` with the column at each lag from its least to `longest`.
    fn lagged_products(&self, column: &Column, values: &[f64], longest: usize) -> Vec<f64> {
        let longest = longest.max(column.least_lag);
        let mut products = vec![0.0; longest + 1 - column.least_lag];
        sliding_dots(
            values,
            &column.values[self.lags - longest..column.values.len() - column.least_lag],
            &mut products,
        );
        products.reverse();
        products
    }

    /// What the target's usual terms leave unexplained, `step` steps ahead.
    fn start(&self, target: &Column, profile: &Profile, step: usize) -> IncrementalLeastSquares {
        let mut fit = IncrementalLeastSquares::new(&self.values(target, Form::Lag(0)));
        fit.add(&vec![1.0; self.rows]);
        let seasons = [profile.seasons.main, profile.seasons.longest()].map(|season| season as usize);
        let seasonal = seasons.iter().flat_map(|&season| [step.next_multiple_of(season), step + season]);
        for lag in [step, step + 1].into_iter().chain(seasonal).filter(|lag| *lag <= self.lags) {
            fit.add(&self.values(target, Form::Lag(lag as i32)));
        }
        fit
    }

    fn search(
        &self,
        profile: &Profile,
        availability: &Availability,
        usable: &[usize],
        step: usize,
        longest: usize,
        job: &Job,
    ) -> Result<Vec<(Option<usize>, Form)>> {
        let target = self.column(None, step.min(self.lags));
        let mut fit = self.start(&target, profile, step);
        let column = |&index: &usize| {
            let until = availability.predictors[index].until.unwrap_or(0);
            self.column(Some(index), ((step as i64 - i64::from(until)).max(0) as usize).min(self.lags))
        };
        let mut shortlist = usable.to_vec();
        if usable.len() > SHORTLIST {
            let gain = |index| {
                job.check().map(|()| (self.best_form(&column(index), fit.residuals(), longest).0, *index))
            };
            let mut gains = usable.par_iter().map(gain).collect::<Result<Vec<_>>>()?;
            gains.sort_by(|one, other| other.0.total_cmp(&one.0));
            shortlist = gains[..SHORTLIST].iter().map(|gain| gain.1).collect();
        }
        let columns: Vec<_> = shortlist.iter().map(column).chain([target]).collect();
        // The best of this many chance correlations, with room for errors that overlap.
        let threshold =
            (2.0 * ((usable.len() + 1) as f64 * (longest + 1) as f64).ln() + 4.0) / self.rows as f64;
        let mut found = Vec::new();
        while found.len() < (columns.len() + 4).min(self.rows / 8) && fit.rss() > 1e-12 * self.rows as f64 {
            job.check()?;
            let scan = |column| (self.best_form(column, fit.residuals(), longest), column);
            let mut ranked: Vec<_> = columns.iter().map(scan).collect();
            ranked.sort_by(|one, other| other.0.0.total_cmp(&one.0.0));
            let before = found.len();
            for ((_, form), column) in ranked.into_iter().take(3) {
                let squares = fit.rss();
                if fit.add(&self.values(column, form)) {
                    if fit.rss() < (1.0 - threshold) * squares {
                        found.push((column.index, form));
                    } else {
                        fit.remove(fit.len() - 1);
                    }
                }
            }
            if found.len() == before {
                break;
            }
        }
        Ok(found)
    }
}
