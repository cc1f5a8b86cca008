//! The method: from one series to its models.

use super::adjusted::{Adjusted, LevelMark};
use super::set::{ModelSet, Purpose};
use super::shared::Shared;
use crate::breaks::BreakKind;
use crate::features::{Computed, Run};
use crate::panel::{Panel, Series};
use crate::stats::count_present;
use crate::threads::Job;
use crate::zoo::baseline::{self, choose_scale};
use crate::zoo::effects::Effects;
use crate::zoo::options::{Options, Point};
use crate::zoo::reduction::ModelKind;
use crate::zoo::search::Search;
use crate::zoo::series::{History, Inputs, Profile, Support, TRAINING_ROWS};
use crate::zoo::situations::{Availability, Plan};
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The models of a series with fewer rows than this are built anew once it has half as many again.
const SETTLED_ROWS: usize = 100;

/// All that is learnt of one series.
#[derive(Debug, Clone)]
pub struct SeriesModel {
    pub profile: Profile,
    pub support: Support,
    /// Whether its point forecast is the mean, and not the median.
    pub gives_means: bool,
    pub effects: Effects,
    pub breaks: Vec<FoundBreak>,
    pub mark: LevelMark,
    /// The fit's own set, and after it any others that a migrated model held.
    pub sets: Vec<Arc<ModelSet>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FoundBreak {
    pub kind: BreakKind,
    pub positions: Range<i64>,
}

/// A series as it now stands, with the models that suit its forecast.
pub struct ReadySeries<'a> {
    pub model: Cow<'a, SeriesModel>,
    pub set: Arc<ModelSet>,
    /// The number that reports give the set's first model.
    pub first_number: usize,
    pub adjusted: Adjusted<'a>,
    /// What a fit has just worked out from this history, which its forecast need not again.
    pub computed: Option<Computed>,
    pub notices: Vec<String>,
}

/// What every series of a panel is fitted with.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub options: &'a Options,
    pub shared: &'a Shared,
    pub purpose: Purpose,
    pub job: &'a Job,
}

impl Method<'_> {
    /// With `trusts_known`, the columns in `known=` count as reaching the horizon's end, as they will at `predict`.
    pub fn fit<'p>(
        &self,
        panel: &'p Panel,
        series: &Series<'p>,
        trusts_known: bool,
    ) -> Result<ReadySeries<'p>> {
        let history = History::new(panel, series, TRAINING_ROWS, series.steps.end);
        let support = Support::of(&history.recorded);
        let effects = self.effects(&history);
        let adjusted = self.without_effects_and_breaks(history, &effects, support)?;
        let profile = self.profile(&adjusted, support, &effects)?;
        let plan = plan(&adjusted.history, &profile, series, trusts_known);
        let (set, computed) = self.models(&adjusted.history, &profile, plan)?;

        let set = Arc::new(set);
        let model = SeriesModel {
            gives_means: self.gives_means(&profile, support),
            breaks: found_breaks(&adjusted),
            mark: LevelMark::new(&adjusted.history),
            profile,
            support,
            effects,
            sets: vec![set.clone()],
        };
        let adjusted = self.borrow_from_like_series(adjusted);
        Ok(ReadySeries {
            model: Cow::Owned(model),
            set,
            first_number: 0,
            adjusted,
            computed: Some(computed),
            notices: Vec::new(),
        })
    }

    /// The last three stages: the filters, the search that starts from them, and the model of its errors.
    pub fn models(&self, history: &History, profile: &Profile, plan: Plan) -> Result<(ModelSet, Computed)> {
        let (Self { options, shared, purpose, job }, horizon) = (*self, plan.steps().1);
        let mut inputs = Inputs::new(history, profile, options, horizon);
        let weighed = baseline::weigh(history, profile, &inputs, horizon, shared.vote(profile));
        let blend;
        (blend, inputs.signals.filters) = weighed.map(|weighed| (weighed.blend, weighed.states)).unzip();
        let drafts = Search { history, profile, inputs: &inputs, plan: &plan, options, job }.drafts()?;
        let set = ModelSet::with_errors(history, profile, &inputs, plan, blend, drafts, purpose);
        Ok((set, inputs.signals.into_computed()))
    }

    fn effects(&self, history: &History) -> Effects {
        if !self.options.effects {
            return Effects::default();
        }
        Effects::fit(history, &self.shared.effects, self.options)
    }

    pub fn without_effects_and_breaks<'p>(
        &self,
        history: History<'p>,
        effects: &Effects,
        support: Support,
    ) -> Result<Adjusted<'p>> {
        let is_blank = history.is_blank();
        let launch = if is_blank { self.shared.effects.launch(&history) } else { None };
        if is_blank && launch.is_none() {
            return Err(Error::Data("it has no values, and no other series to be forecast from".into()));
        }
        let adjusted = Adjusted::without_effects(history, effects).seeded(launch);
        // The rarer of two values is no wild one.
        if support.two_values.is_some() {
            return Ok(adjusted);
        }
        Ok(adjusted.without_breaks())
    }

    pub fn profile(
        &self,
        Adjusted { history, .. }: &Adjusted,
        support: Support,
        effects: &Effects,
    ) -> Result<Profile> {
        let profile = Profile::of(history, history.seasons(), support, self.options);
        // The search mends what such an effect misses, which it can do only on the effect's own scale.
        if self.options.scale.is_none() && effects.shares_amounts_with_search() {
            return Ok(profile);
        }
        choose_scale(history, profile, self.options, history.steps_ahead as u32)
    }

    fn gives_means(&self, profile: &Profile, support: Support) -> bool {
        match self.options.point {
            Point::Auto => support.is_never_negative || profile.intermittent_unit.is_some(),
            point => point == Point::Mean,
        }
    }

    /// The last `rows` rows of a series, as a fitted model reads them.
    pub fn adjust_for<'p>(
        &self,
        model: &SeriesModel,
        panel: &'p Panel,
        series: &Series<'p>,
        rows: usize,
    ) -> Result<Adjusted<'p>> {
        let history = History::new(panel, series, rows, series.steps.end);
        let support = model.support.given(&history.recorded);
        Ok(self.without_effects_and_breaks(history, &model.effects, support)?.at_level_of(&model.mark))
    }

    pub fn borrow_from_like_series<'p>(&self, adjusted: Adjusted<'p>) -> Adjusted<'p> {
        if !Adjusted::needs_like_series(&adjusted.history) {
            return adjusted;
        }
        match self.shared.effects.launch(&adjusted.history) {
            Some(launch) => adjusted.leaning_on(launch),
            None => adjusted,
        }
    }
}

impl SeriesModel {
    /// Whether new rows have left the models with nothing to say: they were built on very few, or hold a constant that
    /// has since moved.
    pub fn is_outgrown(&self, history: &History) -> bool {
        let (then, now) = (self.profile.recorded_rows, count_present(&history.recorded));
        if then < SETTLED_ROWS && now > then && 2 * now >= 3 * then {
            return true;
        }
        let first_new = history.first_row_after(self.profile.origin);
        let mut constants = self.sets[0].models.iter().filter(|model| model.kind == ModelKind::Constant);
        constants.any(|model| {
            let (situation, value) = (model.situation, model.sum.parts[0].coefficient);
            let differs = |row: usize| (history.observed[row] - value).abs() > 1e-9 * value.abs();
            (first_new..history.rows())
                .any(|row| differs(row) && situation.serves(history, row, situation.first))
        })
    }
}

pub fn plan(history: &History, profile: &Profile, series: &Series, trusts_known: bool) -> Plan {
    let availability = Availability::of(history, profile, series.steps.end - 1, trusts_known);
    Plan::ahead(history, profile, series.steps.clone(), availability)
}

fn found_breaks(Adjusted { history, breaks, .. }: &Adjusted) -> Vec<FoundBreak> {
    let positions = |rows: &Range<usize>| history.position(rows.start)..history.position(rows.end);
    breaks.iter().map(|found| FoundBreak { kind: found.kind, positions: positions(&found.rows) }).collect()
}

/// A run of one row for each step.
pub fn rows_ahead(history: &History, steps: Range<usize>) -> Vec<Run> {
    steps.map(|step| Run { row: history.origin() + step, count: 1, step: step as u32 }).collect()
}
