//! What it takes to run a series' models over its past. It is worked out when it is first asked for, and then kept.

use super::adjusted::Adjusted;
use super::forecaster::Forecaster;
use super::forecasts::Guards;
use super::method::{Method, SeriesModel};
use super::set::ModelSet;
use crate::Result;
use crate::breaks::BreakKind;
use crate::features::Dictionary;
use crate::panel::{Panel, Series};
use crate::stats::{Affine, deviation, mean};
use crate::zoo::options::Options;
use crate::zoo::series::{History, TRAINING_ROWS, is_whole};
use crate::zoo::situations::Plan;
use std::sync::{Arc, OnceLock};

pub struct Hindsight {
    pub levels: Levels,
    pub guards: Guards,
    /// Whether the models' history has any predictor that effects left to them.
    pub has_predictors: bool,
    pub are_counts: bool,
    /// Models for one step ahead: those that read the target, and those that do not.
    next_step: [OnceLock<Arc<ModelSet>>; 2],
}

/// A series' models, with the history that they learnt from.
pub struct Trained<'a> {
    pub method: Method<'a>,
    pub model: &'a SeriesModel,
    pub panel: &'a Panel,
    pub index: usize,
}

impl<'a> Trained<'a> {
    fn series(&self) -> Series<'a> {
        Series { steps: 1..2, ..self.panel.series(self.index) }
    }

    fn adjusted(&self) -> Result<Adjusted<'a>> {
        self.method.adjust_for(self.model, self.panel, &self.series(), TRAINING_ROWS)
    }

    pub fn hindsight(&self) -> Result<Hindsight> {
        let (Self { model, method, .. }, adjusted) = (self, self.adjusted()?);
        let unmoved = || {
            let history = History::new(self.panel, &self.series(), TRAINING_ROWS, 1);
            Adjusted::without_effects(history, &model.effects).history
        };
        Ok(Hindsight {
            levels: Levels::of(&adjusted, unmoved),
            guards: Forecaster::new(model, &model.sets[0], method.options, &adjusted, 1)
                .forecast(&[], &[])
                .guards,
            has_predictors: adjusted.history.has_predictors(),
            are_counts: model.support.is_never_negative && is_whole(&adjusted.history.recorded),
            next_step: Default::default(),
        })
    }

    pub fn next_step(&self, hindsight: &Hindsight, reads_target: bool) -> Result<Arc<ModelSet>> {
        let kept = &hindsight.next_step[usize::from(reads_target)];
        if let Some(set) = kept.get() {
            return Ok(set.clone());
        }
        let mut options: Options = self.method.options.clone();
        if !reads_target {
            options.target_offsets = false;
            options.dictionaries.retain(|dictionary| *dictionary != Dictionary::Trend);
        }
        let SeriesModel { profile, sets, .. } = self.model;
        let plan = Plan::next_step(profile, sets[0].plan.availability.without_holes());
        let (set, _) =
            Method { options: &options, ..self.method }.models(&self.adjusted()?.history, profile, plan)?;
        Ok(kept.get_or_init(|| Arc::new(set)).clone())
    }
}

/// The way from the models' level to that of each stretch between the fit's level shifts, by its first position.
pub struct Levels(Vec<(i64, Affine)>);

impl Levels {
    /// `unmoved` gives the history of `trained` as it was before the scan.
    fn of<'a>(trained: &Adjusted, unmoved: impl FnOnce() -> History<'a>) -> Self {
        let shifts = trained
            .breaks
            .iter()
            .filter(|found| matches!(found.kind, BreakKind::LevelShift | BreakKind::Stop));
        let (moved, mut edges) = (&trained.history, vec![0]);
        edges.extend(shifts.map(|shift| shift.rows.start));
        if edges.len() == 1 && trained.to_today == Affine::IDENTITY {
            return Self(Vec::new());
        }
        edges.push(moved.rows());
        let unmoved = unmoved();
        let stretch = |ends: &[usize]| {
            let pair = |row: usize| {
                Some((moved.observed[row], unmoved.observed[unmoved.row_at(moved.position(row))?]))
            };
            let pairs = (ends[0]..ends[1]).filter_map(pair).filter(|(from, to)| !(from + to).is_nan());
            let (from, to): (Vec<f64>, Vec<f64>) = pairs.unzip();
            let factor =
                Some(deviation(&to) / deviation(&from)).filter(|factor| factor.is_normal()).unwrap_or(1.0);
            (moved.position(ends[0]), Affine { factor, offset: mean(&to) - factor * mean(&from) })
        };
        Self(edges.windows(2).map(stretch).collect())
    }

    pub fn at(&self, position: i64) -> Affine {
        let later = self.0.partition_point(|(first, _)| *first <= position);
        self.0.get(later.saturating_sub(1)).map_or(Affine::IDENTITY, |(_, level)| *level)
    }
}
