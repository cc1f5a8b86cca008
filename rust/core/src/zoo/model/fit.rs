//! The fit of one series.
//!
//! A long series is searched on a round number of its rows, and the rest update the coefficients.
//! So the windows of a backtest share searches, and still give exactly what separate fits would.

use super::finish::finish;
use super::set::ModelSet;
use crate::Result;
use crate::features::Term;
use crate::panel::{Panel, Predictor, Series};
use crate::stats::{mean, range};
use crate::threads::Job;
use crate::zoo::baseline::{Pool, Prior};
use crate::zoo::options::Options;
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::search::Builder;
use crate::zoo::series::{History, Inputs, Profile, TRAINING_ROWS};
use crate::zoo::situations::{Availability, Plan, RowFinder};
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::sync::{Arc, Mutex, PoisonError};

const LONG_ROWS: usize = 30_000;
/// The rows that the search leaves to the update are fewer than one in so many.
const UPDATED_PART: usize = 16;
/// If errors in those rows are this many times the usual, all rows are searched after all.
const SURPRISE: f64 = 3.0;

/// What the pool's fit found out about some series, by index, which their own fits need not repeat.
pub type Studied = HashMap<usize, (Profile, Prior)>;

/// The latest search of each long series. It serves one set of options.
#[derive(Default)]
pub struct Searches(Mutex<HashMap<u64, Arc<Search>>>);

struct Search {
    /// A hash of the values searched, and the columns that they are of.
    source: (u64, Vec<Predictor>),
    profile: Profile,
    plan: Plan,
    drafts: Vec<Draft>,
}

pub struct Fitter<'a> {
    pub panel: &'a Panel,
    pub options: &'a Options,
    pub pool: &'a Pool,
    pub studied: &'a Studied,
    pub searches: Option<&'a Searches>,
    /// Whether the models also get the figures that only reports need.
    pub kept: bool,
    pub job: &'a Job,
}

/// Judged on the rows that prediction reads, so that prediction finds the same plan.
pub fn plan(panel: &Panel, series: &Series, history: Option<&History>, profile: &Profile) -> Plan {
    let of = |recent: &History| {
        let availability = Availability::of(recent, profile, series.steps.end - 1, true);
        Plan::ahead(recent, profile, series.steps.clone(), availability)
    };
    match history.filter(|history| history.rows() <= profile.memory()) {
        Some(history) => of(history),
        None => of(&History::new(panel, series, profile.memory(), series.steps.end)),
    }
}

impl Fitter<'_> {
    pub fn fit(&self, index: usize) -> Result<(Profile, ModelSet)> {
        let Self { panel, options, job, .. } = *self;
        let series = panel.series(index);
        if let Some(early) = searched_part(panel, &series)
            && let Some(fit) = self.update(&series, early.target.len(), &*self.search(&series, &early)?)
        {
            return Ok(fit);
        }
        let history = History::new(panel, &series, TRAINING_ROWS, series.steps.end);
        let studied = self.studied.get(&index);
        let profile = studied.map_or_else(|| Profile::of(&history, options), |studied| studied.0.clone());
        let plan = plan(panel, &series, Some(&history), &profile);
        let mut builder = Builder::new(&history, options, profile, plan, job)?;
        match studied {
            Some((_, prior)) => builder.prior = Some(prior.clone()),
            None => builder.choose_scale()?,
        }
        builder.build(self.pool, self.kept)
    }

    fn search(&self, series: &Series, early: &Series) -> Result<Arc<Search>> {
        let Self { panel, options, job, .. } = *self;
        let searches =
            || self.searches.map(|searches| searches.0.lock().unwrap_or_else(PoisonError::into_inner));
        let hash = self.searches.map_or(0, |_| {
            let columns = early.predictors.iter().chain([&early.target]);
            let bytes: Vec<&[u8]> = columns.map(|values| bytemuck::cast_slice(values)).collect();
            BuildHasherDefault::<rustc_hash::FxHasher>::default().hash_one((early.start, bytes))
        });
        let source = (hash, panel.schema().predictors.clone());
        let known = searches().and_then(|searches| searches.get(&series.key).cloned());
        if let Some(known) = known
            .filter(|known| known.source == source && known.plan == plan(panel, series, None, &known.profile))
        {
            return Ok(known);
        }
        let history = History::new(panel, early, TRAINING_ROWS - TRAINING_ROWS / UPDATED_PART, 1);
        let profile = Profile::of(&history, options);
        let plan = plan(panel, series, None, &profile);
        let mut builder = Builder::new(&history, options, profile, plan, job)?;
        builder.choose_scale()?;
        let drafts = builder.drafts(self.pool)?;
        let search = Arc::new(Search { source, drafts, profile: builder.profile, plan: builder.plan });
        searches().map(|mut searches| searches.insert(series.key, search.clone()));
        Ok(search)
    }

    /// `None` if the rows after the `searched` ones show that the search is out of date.
    fn update(&self, series: &Series, searched: usize, search: &Search) -> Option<(Profile, ModelSet)> {
        let Search { profile, plan, drafts, .. } = search;
        let later = series.target.len() - searched;
        let history = |rows: usize| History::new(self.panel, series, rows + later, series.steps.end);
        let (whole, recent) =
            rayon::join(|| history(profile.rows), || history(profile.memory().min(profile.rows)));
        let skipped = whole.rows().checked_sub(recent.rows())?;
        // The drafts count rows as the search did, and the update must reach back past its first.
        (whole.rows() == profile.rows + later && recent.rows() > later).then_some(())?;
        let prepared = || {
            let mut inputs = Inputs::of(&recent, profile, self.options, plan.steps().1);
            let footings =
                drafts.iter().flat_map(|draft| draft.footing.iter().flat_map(|footing| footing.terms()));
            let terms: Vec<&Term> =
                drafts.iter().flat_map(|draft| draft.sum.terms()).chain(footings).collect();
            inputs.signals.prepare(terms);
            inputs
        };
        let (inputs, (mut signals, finder)) = rayon::join(prepared, || {
            (whole.signals(profile.target(&whole), profile.stride()), RowFinder::new(&whole, profile))
        });
        let update = |draft: &Draft| {
            let runs = finder.latest(&draft.situation, later);
            let counts = |row: usize| draft.situation.day_type.covers(whole.timeline.is_day_off(row));
            let rows =
                || runs.iter().flat_map(|run| (0..run.count).map(|at| run.row + at * profile.stride()));
            let is_broken = |row: usize| (whole.observed[row] - draft.sum.parts[0].coefficient).abs() > 0.0;
            let holds =
                draft.kind != Kind::Simple && !(draft.kind == Kind::Constant && rows().any(is_broken));
            holds.then(|| draft.updated(&inputs, skipped, &runs, counts))
        };
        let updated: Vec<Draft> = drafts.par_iter().map(update).collect::<Option<_>>()?;
        let miss = |draft: &Draft, from: usize| {
            let pairs = draft.actual.iter().zip(&draft.held_out).skip(from);
            mean(&pairs.map(|(actual, made)| (actual - made).abs()).collect::<Vec<_>>()).0
        };
        let usual: f64 = drafts.iter().map(|draft| miss(draft, 0)).sum();
        let lately: f64 = updated.iter().zip(drafts).map(|(new, old)| miss(new, old.actual.len())).sum();
        (lately <= SURPRISE * usual).then_some(())?;
        let profile = profile.extended_to(&whole);
        let set = finish(&whole, self.options, &profile, &mut signals, plan.clone(), updated, self.kept);
        Some((profile, set))
    }
}

/// The rows that a long series is searched on, unless a predictor varies only after them.
fn searched_part<'a>(panel: &Panel, series: &Series<'a>) -> Option<Series<'a>> {
    let (rows, day) = (series.target.len(), panel.schema().grid.per_day().unwrap_or(1));
    let days =
        (rows.min(TRAINING_ROWS) / UPDATED_PART / day).checked_ilog2().filter(|_| rows >= LONG_ROWS)?;
    let round = rows - rows % (day << days);
    let mut early = series.clone();
    let last = series.target[..round].iter().rposition(|value| !value.is_nan())?;
    early.target = &series.target[..last + 1];
    (rows - last <= rows.min(TRAINING_ROWS) / UPDATED_PART).then_some(())?;
    for values in &mut early.predictors {
        let (before, after) = values.split_at(values.len().min(last + 1));
        let varies = |values: &[f64]| matches!(range(values), [low, high] if low < high);
        let latest = &before[before.len().saturating_sub(LONG_ROWS)..];
        (varies(latest) || !varies(&values[before.len() - latest.len()..]) || after.is_empty())
            .then_some(())?;
        *values = before;
    }
    Some(early)
}
