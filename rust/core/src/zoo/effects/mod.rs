//! Calendar and predictor effects. In: a history, and what its panel shares. Out: named effects, which are
//! taken out of the history before the search and put back into each forecast.

use crate::Result;
use crate::features::Dictionary;
use crate::panel::{Panel, Schema};
use crate::stats::Affine;
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::History;
use std::ops::Range;

/// What the series of a panel have in common.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SharedEffects {}

/// What like series say of one with few rows or none, with effects taken out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Launch {
    /// Their typical level, in the target's units.
    pub level: f64,
    /// The standard deviation of their levels: of the logarithms if `is_positive`.
    pub between: f64,
    /// The standard deviation of a row about its own series' level, likewise.
    pub within: f64,
    /// Whether none of them was ever negative.
    pub is_positive: bool,
    /// Whether all their values are whole numbers.
    pub is_whole: bool,
}

impl SharedEffects {
    /// `sample` lists the series to learn from, by rising key. It is empty for a lone series, or with `pool=False`.
    pub fn learn(_panel: &Panel, _sample: &[usize], _options: &Options, _job: &Job) -> Result<Self> {
        Ok(Self {})
    }

    pub fn launch(&self, _history: &History) -> Option<Launch> {
        None
    }
}

/// The effects of one series. The default is none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Effects {}

/// What the effects do in each row of a history's timeline, the rows ahead among them.
#[derive(Debug, Clone, Default)]
pub struct RowEffects {
    /// From the value without effects to the value with them. Empty if the series has none.
    pub changes: Vec<Affine>,
    /// The standard error of each change, as a share of the value. Empty if it is 0 throughout.
    pub relative_errors: Vec<f64>,
    /// The same for what is added, in the target's units.
    pub absolute_errors: Vec<f64>,
}

impl RowEffects {
    /// The target without the effects. NaN where they leave nothing to learn from, as on a closed day.
    pub fn remove_from(&self, observed: &[f64]) -> Vec<f64> {
        observed.to_vec()
    }
}

crate::named::named!(EffectUnit, "unit" { Units = "units", Percent = "percent", Elasticity = "elasticity", });

/// One effect as a planner reads it, such as a holiday, a promotion or the yearly shape.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    pub name: String,
    /// What explanations credit it to: a predictor, the name of a holiday or an event, or `(season)`.
    pub column: String,
    pub dictionary: Dictionary,
    pub unit: EffectUnit,
    pub size: f64,
    /// A 95% interval of `size`.
    pub interval: [f64; 2],
    /// What its value is multiplied by, on the effects' scale.
    pub coefficient: f64,
    /// Its standard deviation over the history, in the target's units.
    pub standard_deviation: f64,
}

/// What one effect does to one forecast, measured against an ordinary value of its column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EffectAtRow {
    /// Its place in `Effects::list`.
    pub effect: usize,
    pub row: usize,
    pub value: f64,
    /// In the target's units. A row's amounts add up to what its change adds to the forecast without effects.
    pub amount: f64,
}

impl Effects {
    /// `history` is as it was observed, and may be all blank. A predictor that is known ahead has values past the
    /// origin, or has `Predictor::known`.
    pub fn fit(_history: &History, _shared: &SharedEffects, _options: &Options) -> Self {
        Self {}
    }

    /// The same effects, with sizes from a history that has grown.
    pub fn refit(&self, _history: &History, _shared: &SharedEffects, _options: &Options) -> Self {
        Self {}
    }

    /// `history` may be any stretch of the series, with any calendar. A predictor's blank counts as an ordinary value.
    pub fn over(&self, _history: &History) -> RowEffects {
        RowEffects::default()
    }

    /// The predictors that the search must leave alone, as these effects account for them.
    pub fn covered_predictors(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Whether these effects account for holidays and the year, so that those alone are no reason for a search.
    pub fn covers_calendar(&self) -> bool {
        false
    }

    pub fn list(&self, _schema: &Schema) -> Vec<Effect> {
        Vec::new()
    }

    /// `bases` are the forecasts of `rows` without effects.
    pub fn explain(&self, _history: &History, _rows: Range<usize>, _bases: &[f64]) -> Vec<EffectAtRow> {
        Vec::new()
    }
}
