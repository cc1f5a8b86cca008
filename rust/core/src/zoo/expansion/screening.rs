//! Screening: which columns get candidates, and at which lags beyond the usual ones.
//!
//! A wide table never gets a full Gram matrix. Each column is scanned against a residual at all
//! lags, the best ones join a least-squares fit, and the scan repeats on the new residual.

use super::scan::{Form, ScannedColumn, Window};
use crate::Result;
use crate::panel::Kind;
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::simd::vectorised;
use crate::stats::mean;
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::{History, Profile};
use crate::zoo::situations::{Availability, Plan};
use rayon::prelude::*;
use std::collections::HashMap;

/// A table of up to so many columns keeps them all, and its scan only looks for lags.
const FEW_COLUMNS: usize = 10;
/// The latest rows that are scanned in such a table, and in a wider one.
const NARROW_ROWS: usize = 1024;
const WIDE_ROWS: usize = 4096;
/// With fewer rows nothing is scanned, with fewer no predictor leads, and with fewer the target alone is not scanned.
const ROWS_FOR_A_SCAN: usize = 24;
const LEADING_ROWS: usize = 100;
const LONE_TARGET_ROWS: usize = 200;
/// After the first scan, only so many of the best columns are scanned again, and fewer get terms.
const RESCANNED_COLUMNS: usize = 48;
const MOST_COLUMNS: usize = 36;
const LEADING_COLUMNS: usize = 4;
const MOST_LAGS: usize = 6;
/// So many columns may join the fit after each scan.
const JOINING: usize = 3;

#[derive(Debug, Clone)]
pub struct Screened {
    pub index: usize,
    /// The best few predictors get all their terms.
    pub is_leading: bool,
    pub lags: Vec<i32>,
    /// The windows of moving averages that stood out.
    pub windows: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Screening {
    pub predictors: Vec<Screened>,
    pub target_lags: Vec<i32>,
}

/// A column that joined the fit.
struct Find {
    /// `None` is the target.
    predictor: Option<usize>,
    form: Form,
}

struct Scan<'a> {
    history: &'a History<'a>,
    profile: &'a Profile,
    availability: &'a Availability,
    window: Window,
    longest_lag: usize,
    job: &'a Job,
}

pub fn screen(
    history: &History,
    profile: &Profile,
    plan: &Plan,
    options: &Options,
    job: &Job,
) -> Result<Screening> {
    let mut usable = informative_columns(history, &plan.availability);
    let is_narrow = usable.len() <= FEW_COLUMNS;
    let longest_lag = options.max_lag.unwrap_or((2 * profile.seasons.main).clamp(24, 96)) as usize;
    let lags = longest_lag.max(profile.seasons.longest() as usize).min(history.rows() / 4).min(WIDE_ROWS);
    let rows = (history.rows() - lags).min(if is_narrow { NARROW_ROWS } else { WIDE_ROWS });
    let window = Window { end: history.rows(), rows, lags };
    let scan = Scan {
        history,
        profile,
        availability: &plan.availability,
        window,
        longest_lag: longest_lag.min(lags),
        job,
    };

    let mut finds = Vec::new();
    if rows >= if usable.is_empty() { LONE_TARGET_ROWS } else { ROWS_FOR_A_SCAN } {
        // A season ahead the target's past hides least of what predictors do, and at the first step most lags are known.
        let (first, last) = plan.steps();
        let mut steps = vec![last.min(profile.seasons.main.max(4)).max(first), first];
        steps.dedup();
        let searches = steps.into_par_iter().map(|step| scan.search(&usable, step as usize));
        finds = searches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    }
    let rank = |index: usize| finds.iter().position(|find| find.predictor == Some(index));
    usable.retain(|&index| is_narrow || rank(index).is_some());
    usable.sort_by_key(|&index| rank(index).unwrap_or(usize::MAX));
    usable.truncate(MOST_COLUMNS);

    let screened =
        |(place, index)| scan.screened(index, place < LEADING_COLUMNS && rows >= LEADING_ROWS, &finds);
    let mut predictors: Vec<Screened> = usable.into_iter().enumerate().map(screened).collect();
    predictors.sort_by_key(|screened| screened.index);
    Ok(Screening { predictors, target_lags: found_lags(&finds, None) })
}

fn found_lags(finds: &[Find], predictor: Option<usize>) -> Vec<i32> {
    let mut lags = Vec::new();
    for find in finds.iter().filter(|find| find.predictor == predictor) {
        match find.form {
            Form::Lag(lag @ 1..) if !lags.contains(&(lag as i32)) => lags.push(lag as i32),
            _ => {}
        }
    }
    lags.truncate(MOST_LAGS);
    lags
}

/// The predictors that are recent, vary within the history, and copy no earlier one.
fn informative_columns(history: &History, availability: &Availability) -> Vec<usize> {
    let (mut informative, mut by_mean) = (Vec::new(), HashMap::new());
    for (index, values) in history.predictors.iter().enumerate() {
        if !history.is_informative(index) || availability.predictors[index].until.is_none() {
            continue;
        }
        let centre = vectorised(
            #[inline(always)]
            || mean(values),
        );
        let original = *by_mean.entry((values.len(), centre.to_bits())).or_insert(index);
        let differs = |(one, other): (&f64, &f64)| one.to_bits() != other.to_bits();
        if original == index || values.iter().zip(&*history.predictors[original]).any(differs) {
            informative.push(index);
        }
    }
    informative
}

impl Scan<'_> {
    fn target(&self, least_lag: usize) -> ScannedColumn {
        ScannedColumn::new(&self.history.filled, 0, self.window, least_lag)
    }

    fn predictor(&self, index: usize, least_lag: usize) -> ScannedColumn {
        let categories = match &self.history.schema.predictors[index].kind {
            Kind::Categorical(names) => names.len(),
            _ => 0,
        };
        ScannedColumn::new(&self.history.predictors[index], categories, self.window, least_lag)
    }

    /// The predictor as it is known `step` steps before a row.
    fn predictor_at(&self, index: usize, step: usize) -> ScannedColumn {
        let until = self.availability.predictors[index].until.unwrap_or(0);
        self.predictor(index, (step as i64 - i64::from(until)).max(0) as usize)
    }

    fn screened(&self, index: usize, is_leading: bool, finds: &[Find]) -> Screened {
        let window = |find: &Find| match find.form {
            Form::Window(window) if find.predictor == Some(index) => Some(window),
            _ => None,
        };
        let mut windows = Vec::from_iter(finds.iter().find_map(window));
        if is_leading {
            windows.push(self.predictor(index, 0).best_window(&self.target(0), self.longest_lag));
        }
        Screened { index, is_leading, lags: found_lags(finds, Some(index)), windows }
    }

    /// What the target's usual lags leave unexplained, `step` steps ahead.
    fn start(&self, target: &ScannedColumn, step: usize) -> IncrementalLeastSquares {
        let mut fit = IncrementalLeastSquares::new(target.lagged(0));
        fit.add(&vec![1.0; self.window.rows]);
        let seasons =
            [self.profile.seasons.main, self.profile.seasons.longest()].map(|season| season as usize);
        let seasonal = seasons.into_iter().flat_map(|season| [step.next_multiple_of(season), step + season]);
        for lag in [step, step + 1].into_iter().chain(seasonal).filter(|lag| *lag <= self.window.lags) {
            fit.add(target.lagged(lag));
        }
        fit
    }

    /// The columns that a first scan finds best.
    fn promising(&self, usable: &[usize], step: usize, residuals: &[f64]) -> Result<Vec<usize>> {
        if usable.len() <= RESCANNED_COLUMNS {
            return Ok(usable.to_vec());
        }
        let gain = |&index: &usize| {
            self.job.check()?;
            Ok((self.predictor_at(index, step).best_form(residuals, self.longest_lag, true).squares, index))
        };
        let mut gains = usable.par_iter().map(gain).collect::<Result<Vec<_>>>()?;
        gains.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        Ok(gains[..RESCANNED_COLUMNS].iter().map(|(_, index)| *index).collect())
    }

    fn search(&self, usable: &[usize], step: usize) -> Result<Vec<Find>> {
        let (target, rows) = (self.target(step), self.window.rows);
        let mut fit = self.start(&target, step);
        let predictors = self.promising(usable, step, fit.residuals())?.into_iter();
        let mut columns: Vec<_> =
            predictors.map(|index| (Some(index), self.predictor_at(index, step))).collect();
        columns.push((None, target));
        // The best of this many chance correlations, with room for errors that overlap.
        let chance =
            (2.0 * ((usable.len() + 1) as f64 * (self.longest_lag + 1) as f64).ln() + 4.0) / rows as f64;
        let (mut finds, most_finds) = (Vec::new(), (columns.len() + LEADING_COLUMNS).min(rows / 8));
        while finds.len() < most_finds && fit.rss() > 1e-12 * rows as f64 {
            self.job.check()?;
            let mut ranked = Vec::new();
            for (predictor, column) in &columns {
                ranked.push((
                    column.best_form(fit.residuals(), self.longest_lag, predictor.is_some()),
                    *predictor,
                    column,
                ));
            }
            ranked.sort_by(|(one, ..), (other, ..)| other.squares.total_cmp(&one.squares));
            let known = finds.len();
            for (gain, predictor, column) in ranked.into_iter().take(JOINING) {
                if joins(&mut fit, &column.values(gain.form), chance) {
                    finds.push(Find { predictor, form: gain.form });
                }
            }
            if finds.len() == known {
                break;
            }
        }
        Ok(finds)
    }
}

/// Adds the values to the fit if they remove more than the share `chance` of its squares.
fn joins(fit: &mut IncrementalLeastSquares, values: &[f64], chance: f64) -> bool {
    let squares = fit.rss();
    if !fit.add(values) {
        return false;
    }
    let pays = fit.rss() < (1.0 - chance) * squares;
    if !pays {
        fit.remove(fit.len() - 1);
    }
    pays
}
