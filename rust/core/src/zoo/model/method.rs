//! The method: from one series to its models.

use super::adjusted::{Adjusted, LevelMark, Repairs};
use super::set::{ModelSet, Purpose};
use super::shared::{Precomputed, Shared};
use crate::breaks::BreakKind;
use crate::features::Run;
use crate::panel::{Panel, Series};
use crate::stats::{Seasons, mean};
use crate::threads::Job;
use crate::zoo::effects::Effects;
use crate::zoo::options::Options;
use crate::zoo::reduction::Kind;
use crate::zoo::search::{self, Scaling};
use crate::zoo::series::{History, OffTimes, Profile, Support, TRAINING_ROWS};
use crate::zoo::situations::{Availability, Plan};
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The models of a series with fewer rows than this are built anew once it has half as many again.
const SETTLED_ROWS: usize = 100;
/// Fewer like series than this are no panel.
const PANEL_VOTERS: f64 = 4.0;

/// All that is learnt of one series.
#[derive(Debug, Clone)]
pub struct SeriesModel {
    pub profile: Profile,
    pub support: Support,
    pub has_off_times: bool,
    pub effects: Effects,
    pub breaks: Vec<FoundBreak>,
    pub level: LevelMark,
    pub repairs: Option<Repairs>,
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
    /// A `study` spares the stages that the series went through as it voted.
    pub fn fit<'p>(
        &self,
        panel: &'p Panel,
        series: &Series<'p>,
        study: Option<&Precomputed>,
        trusts_known: bool,
    ) -> Result<ReadySeries<'p>> {
        let Self { options, shared, purpose, job } = *self;
        let history = History::new(panel, series, TRAINING_ROWS, series.steps.end);
        let support = Support::of(&history.recorded);
        let effects = study.map_or_else(|| self.effects(&history), |study| study.effects.clone());
        let whole = self.adjust(history, &effects, support, None)?;
        let (profile, scaling) = self.profile(&whole.history, study);
        let level = LevelMark::new(&whole.history, profile.memory());
        // A forecast reads what `predict` would: the latest rows, scanned by the seasons that remain without the breaks.
        let is_as_predicted = series.target.len() <= profile.memory()
            && whole.seasons.is_none_or(|seasons| seasons == profile.seasons);
        let latest = if is_as_predicted {
            None
        } else {
            let history = History::new(panel, series, profile.memory(), series.steps.end);
            Some(self.adjust(history, &effects, support, Some(profile.seasons))?.at_level_of(&level))
        };
        let plan = plan(&latest.as_ref().unwrap_or(&whole).history, &profile, series, trusts_known);
        let vote = shared.vote(&profile);
        let mut searched = search::fit(&whole.history, profile, scaling, &plan, options, vote, job)?;
        let set = Arc::new(ModelSet::calibrate(&whole.history, &mut searched, plan, options, purpose));

        let profile = Profile { observed_rows: mean(&whole.history.recorded).1, ..searched.profile };
        let model = SeriesModel {
            has_off_times: !OffTimes::of(&whole.history, profile.seasons).is_empty(),
            breaks: found_breaks(&whole),
            profile,
            support,
            effects,
            level,
            repairs: None,
            sets: vec![set.clone()],
        };
        let adjusted = self.borrow_from_like_series(latest.unwrap_or(whole));
        Ok(ReadySeries { model: Cow::Owned(model), set, first_number: 0, adjusted, notices: Vec::new() })
    }

    /// The series' profile, and whether its study has settled its scale.
    fn profile(&self, history: &History, study: Option<&Precomputed>) -> (Profile, Scaling) {
        let with_pool = |profile: Profile| Profile {
            has_pool: self.shared.vote(&profile).voters >= PANEL_VOTERS,
            ..profile
        };
        if let Some(profile) = study.and_then(|study| study.profile.clone())
            && let profile = with_pool(profile)
            && profile.is_short()
        {
            return (profile, Scaling::Settled);
        }
        (with_pool(Profile::of(history, self.options)), Scaling::ToBeChosen)
    }

    /// Another set for a series that has its effects and its scale, for a plan that its fit did not have.
    pub fn fit_plan(&self, history: &History, profile: Profile, plan: Plan) -> Result<ModelSet> {
        let Self { options, shared, purpose, job } = *self;
        let vote = shared.vote(&profile);
        let mut searched = search::fit(history, profile, Scaling::Settled, &plan, options, vote, job)?;
        Ok(ModelSet::calibrate(history, &mut searched, plan, options, purpose))
    }

    pub fn effects(&self, history: &History) -> Effects {
        if !self.options.effects {
            return Effects::default();
        }
        Effects::fit(history, &self.shared.effects, self.options)
    }

    /// Takes effects and breaks out. Without `seasons`, it finds them.
    pub fn adjust<'p>(
        &self,
        history: History<'p>,
        effects: &Effects,
        support: Support,
        seasons: Option<Seasons>,
    ) -> Result<Adjusted<'p>> {
        let is_blank = history.observed_rows() == 0;
        let launch = if is_blank { self.shared.effects.launch(&history) } else { None };
        if is_blank && launch.is_none() {
            return Err(Error::Data("it has no values, and no other series to be forecast from".into()));
        }
        let adjusted = Adjusted::without_effects(history, effects).seeded(launch);
        // The rarer of two values is no wild one.
        if support.two_values.is_some() {
            return Ok(adjusted);
        }
        let seasons =
            seasons.unwrap_or_else(|| Seasons::of(&adjusted.history.schema.grid, &adjusted.history.filled));
        Ok(adjusted.without_breaks(seasons))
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
        if let Some(repairs) =
            model.repairs.as_ref().filter(|repairs| repairs.positions.end == series.origin() + 1)
        {
            return Ok(Adjusted::without_effects(history, &model.effects).repaired(repairs));
        }
        let support = model.support.given(&history.recorded);
        Ok(self
            .adjust(history, &model.effects, support, Some(model.profile.seasons))?
            .at_level_of(&model.level))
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
        let (then, now) = (self.profile.observed_rows, mean(&history.recorded).1);
        if then < SETTLED_ROWS && now > then && 2 * now >= 3 * then {
            return true;
        }
        let first_new = history.first_row_after(self.profile.origin);
        let mut constants = self.sets[0].models.iter().filter(|model| model.kind == Kind::Constant);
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

pub fn found_breaks(Adjusted { history, breaks, .. }: &Adjusted) -> Vec<FoundBreak> {
    let positions = |rows: &Range<usize>| history.position(rows.start)..history.position(rows.end);
    breaks.iter().map(|found| FoundBreak { kind: found.kind, positions: positions(&found.rows) }).collect()
}

/// A run of one row for each step.
pub fn rows_ahead(history: &History, steps: Range<usize>) -> Vec<Run> {
    steps.map(|step| Run { row: history.origin() + step, count: 1, step: step as u32 }).collect()
}
