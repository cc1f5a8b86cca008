//! How known predictors are read: as flags, categories, prices or plain numbers, and beyond their training range.

use super::periods::Pace;
use super::term::{EffectTerm, Part};
use crate::elementary::ln;
use crate::panel::{Kind, Lever};
use crate::stats::{count_present, range, spacing};
use crate::zoo::options::Options;
use crate::zoo::series::History;
use std::ops::Range;

/// The predictors that get effects, of a table that has more. The search still sees the others.
const MOST_PREDICTORS: usize = 8;
/// The rows that quartiles are taken from.
const SAMPLED_ROWS: usize = 200;
/// A predictor with more different values than this may bend.
const STRAIGHT_VALUES: usize = 8;
/// A price that is set, and not measured, repeats its last value in at least this share of rows.
const STICKY_SHARE: f64 = 0.25;
/// A price's highest value is no more than this many times its lowest.
const PRICE_RATIO: f64 = 10.0;
/// Beyond the training range, an effect flattens out at this share of the range's width.
const REACH: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Flag,
    Category,
    /// Acts by its relative change, so its coefficient is an elasticity. Only that depends on where its zero lies.
    Price,
    Number,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// Among the schema's predictors.
    pub index: usize,
    pub role: Role,
    /// Whether it is reported as an elasticity, whatever its role.
    pub is_like_price: bool,
    /// The value that has no effect.
    pub ordinary: f64,
    /// The change that a coefficient is given for. For a price, its ordinary value.
    pub unit: f64,
    /// The lowest and highest value that the effect was learned from, in units from the ordinary one.
    pub range: [f64; 2],
    /// The quartiles, likewise, if it may bend there.
    pub knots: Option<[f64; 2]>,
}

impl Reading {
    /// The readings of the predictors that are known ahead. `shared` are those of like series, whose roles and
    /// units hold here too, so that coefficients can be compared.
    pub fn all(history: &History, rows: Range<usize>, shared: &[Reading], options: &Options) -> Vec<Self> {
        let is_hourly = Pace::of(&history.schema.grid) == Pace::Hours;
        let is_asked_for =
            |index: usize| direction(history, options, index) != 0.0 || history.lever(index).is_some();
        let mut known: Vec<usize> = (0..history.predictors.len())
            .filter(|&index| Some(index) != history.schema.holiday && is_known_ahead(history, index))
            // Within a day, a predictor acts differently at each hour, which the search finds.
            .filter(|&index| !is_hourly || is_asked_for(index) || holds_for_days(history, index))
            .collect();
        if known.len() > MOST_PREDICTORS {
            let strength = |index: usize| {
                if is_asked_for(index) { 2.0 } else { correlation(history, index, &rows).abs() }
            };
            let mut ranked: Vec<(f64, usize)> = known.iter().map(|&index| (strength(index), index)).collect();
            ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
            let count = MOST_PREDICTORS.max(options.monotone.len()) + history.levers.len();
            known.retain(|&index| ranked.iter().take(count).any(|kept| kept.1 == index));
        }
        let read =
            |index: usize| Self::of(history, index, &rows, shared.iter().find(|like| like.index == index));
        known.into_iter().filter_map(read).collect()
    }

    fn of(history: &History, index: usize, rows: &Range<usize>, like: Option<&Reading>) -> Option<Self> {
        let all = &history.predictors[index];
        let trained = training_values(history, index, rows);
        let values = if count_present(trained) > 0 { trained } else { all };
        let [low, high] = range(values);
        // Closed days are not ordinary, however many they are.
        let is_open = |row: usize| history.observed.get(rows.start + row) != Some(&0.0);
        let sampled = (0..values.len()).step_by(spacing(values.len(), SAMPLED_ROWS));
        let mut sorted: Vec<f64> =
            sampled.filter(|&row| is_open(row) && !values[row].is_nan()).map(|row| values[row]).collect();
        if sorted.is_empty() {
            sorted.push(*values.iter().find(|value| !value.is_nan())?);
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let may_bend =
            history.lever(index).is_none() && sorted.chunk_by(PartialEq::eq).count() > STRAIGHT_VALUES;
        let (role, is_like_price) = match like {
            Some(like) => (like.role, like.is_like_price),
            None => role_of(history, index, rows, [low, high], may_bend),
        };
        let ordinary = match (role, like) {
            // Rivals are ordinary when all keep their usual values.
            _ if history.lever(index).is_some() => f64::from(role == Role::Price),
            (Role::Flag | Role::Category, Some(like)) => like.ordinary,
            (Role::Category, None) => sorted.chunk_by(PartialEq::eq).max_by_key(|same| same.len())?[0],
            // A flag is off as a rule, unless it is nearly always on.
            (Role::Flag, None) => sorted[sorted.len() / 5],
            _ => sorted[sorted.len() / 2],
        };
        let unit = match (role, like) {
            (Role::Flag | Role::Category, _) => 1.0,
            (Role::Price, _) => ordinary,
            (Role::Number, Some(like)) => like.unit,
            (Role::Number, None) => high - low,
        };
        if !(unit > 0.0 && unit.is_finite()) {
            return None;
        }
        let scaled = |value: f64| (value - ordinary) / unit;
        let [shared_low, shared_high] = like.map_or([0.0; 2], |like| like.range);
        let range = [scaled(low).min(shared_low), scaled(high).max(shared_high)];
        // Beyond this, squares would overflow in single precision.
        if range[1] - range[0] > 1e12 {
            return None;
        }
        let bends = may_bend && matches!(role, Role::Number | Role::Price);
        let knots = bends.then(|| [1, 3].map(|quarters| scaled(sorted[sorted.len() * quarters / 4])));
        Some(Self { index, role, is_like_price, ordinary, unit, range, knots })
    }

    /// What the series of a panel agree on, from their own readings of one predictor.
    pub fn common(readings: &[&Reading]) -> Option<Self> {
        let varied: Vec<&Reading> =
            readings.iter().copied().filter(|own| own.range[0] < own.range[1]).collect();
        let share =
            |role: Role| varied.iter().filter(|own| own.role == role).count() as f64 / varied.len() as f64;
        let average = |each: &dyn Fn(&Reading) -> f64| {
            varied.iter().map(|own| each(own)).sum::<f64>() / varied.len() as f64
        };
        let is_like_price = average(&|own| f64::from(own.is_like_price)) > 0.5;
        let width = average(&|own| own.unit * (own.range[1] - own.range[0]));
        // Cheap and dear items can be compared only by their relative changes. A temperature is much alike in all series.
        let [cheapest, dearest] = range(&varied.iter().map(|own| own.ordinary).collect::<Vec<_>>());
        let role = match varied.first()?.role {
            role @ (Role::Flag | Role::Category) if share(role) == 1.0 => role,
            _ if share(Role::Price) > 0.5 || (is_like_price && dearest - cheapest > width) => Role::Price,
            _ => Role::Number,
        };
        let unit = if role == Role::Number { width } else { 1.0 };
        let end = |own: &Reading, side: usize| match role {
            Role::Price if !own.is_like_price => 0.0,
            Role::Price => own.range[side] * own.unit / own.ordinary,
            _ => own.range[side] * own.unit / unit,
        };
        let mut ordinaries: Vec<f64> = readings.iter().map(|own| own.ordinary).collect();
        ordinaries.sort_unstable_by(f64::total_cmp);
        let ordinary = ordinaries.chunk_by(PartialEq::eq).max_by_key(|same| same.len())?[0];
        let range = [0, 1].map(|side| average(&|own| end(own, side)));
        Some(Self { index: varied[0].index, role, is_like_price, ordinary, unit, range, knots: None })
    }

    /// Its slope, or each category but the ordinary one.
    pub fn own_terms(&self, history: &History) -> Vec<EffectTerm> {
        let term = |part| EffectTerm::Predictor { index: self.index, part };
        match &history.schema.predictors[self.index].kind {
            Kind::Categorical(names) => (0..names.len() as u16)
                .filter(|&code| f64::from(code) != self.ordinary)
                .map(Part::Category)
                .map(term)
                .collect(),
            _ if self.range[0] < self.range[1] => vec![term(Part::Slope)],
            _ => Vec::new(),
        }
    }

    pub fn terms(&self, history: &History, options: &Options) -> Vec<EffectTerm> {
        let (mut terms, mut parts) = (self.own_terms(history), Vec::new());
        if self.role != Role::Category && !terms.is_empty() && history.lever(self.index).is_none() {
            if direction(history, options, self.index) == 0.0 && Pace::of(&history.schema.grid) != Pace::Hours
            {
                parts.push(Part::Lag(1));
            }
            if self.knots.is_some() {
                parts.extend([Part::Below, Part::Above]);
            }
        }
        terms.extend(parts.into_iter().map(|part| EffectTerm::Predictor { index: self.index, part }));
        terms
    }

    /// A term's value in each of `rows`. A blank counts as the ordinary value.
    pub fn values(&self, history: &History, part: Part, rows: Range<usize>, multiplies: bool) -> Vec<f64> {
        let raw = &history.predictors[self.index];
        let lag =
            if let Part::Lag(steps) | Part::CategoryLag(_, steps) = part { usize::from(steps) } else { 0 };
        let raw = rows.map(|row| raw.get(row.saturating_sub(lag)).copied().unwrap_or(f64::NAN));
        if let Part::Category(code) | Part::CategoryLag(code, _) = part {
            return raw.map(|value| f64::from(value == f64::from(code))).collect();
        }
        let [below, above] = self.knots.unwrap_or(self.range);
        let is_logarithmic = self.role == Role::Price && multiplies;
        let shaped = |raw: f64| {
            let value = if raw.is_nan() { 0.0 } else { self.flattened(self.scaled(raw)) };
            match part {
                Part::Below => (value - below).min(0.0),
                Part::Above => (value - above).max(0.0),
                _ if is_logarithmic => ln((1.0 + value).max(PRICE_RATIO.recip())),
                _ => value,
            }
        };
        // Most predictors keep their value for many rows.
        let mut last = (f64::NAN, 0.0);
        let remembered = |raw: f64| {
            if raw != last.0 {
                last = (raw, shaped(raw));
            }
            last.1
        };
        raw.map(remembered).collect()
    }

    /// How much of a value's distance from the training range the flattening ignores, in units.
    pub fn ignored(&self, raw: f64) -> f64 {
        if raw.is_nan() || self.role == Role::Category {
            return 0.0;
        }
        (self.scaled(raw) - self.flattened(self.scaled(raw))).abs()
    }

    fn scaled(&self, value: f64) -> f64 {
        (value - self.ordinary) / self.unit
    }

    fn flattened(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        let inside = value.clamp(low, high);
        if inside == value || low == high {
            return inside;
        }
        let reach = REACH * (high - low);
        inside + reach * libm::tanh((value - inside) / reach)
    }

    /// 1 if its effect may only rise, -1 if it may only fall, and else 0.
    pub fn direction(&self, history: &History, options: &Options) -> f64 {
        direction(history, options, self.index)
    }
}

fn direction(history: &History, options: &Options, index: usize) -> f64 {
    let name = &history.schema.predictors[index].name;
    options.monotone.iter().find(|(column, _)| column == name).map_or(0.0, |(_, sign)| f64::from(*sign))
}

fn training_values<'a>(history: &'a History, index: usize, rows: &Range<usize>) -> &'a [f64] {
    let values = &history.predictors[index];
    &values[rows.start.min(values.len())..rows.end.min(values.len())]
}

/// One that ends within the horizon is left to the search, which has a model for each reach.
fn is_known_ahead(history: &History, index: usize) -> bool {
    history.schema.predictors[index].known
        || history.lever(index).is_some()
        || history.predictors[index].len() >= history.rows() + history.steps_ahead.max(1)
}

/// Whether a sub-daily predictor changes only at midnight, and seldom then, as prices and promotions do.
fn holds_for_days(history: &History, index: usize) -> bool {
    let (values, moments) = (&history.predictors[index], &history.timeline.moments);
    let changes =
        (1..values.len().min(moments.len())).filter(|&row| (values[row] - values[row - 1]).abs() > 0.0);
    let mut count = 0;
    for row in changes {
        if moments[row].day == moments[row - 1].day {
            return false;
        }
        count += 1;
    }
    let days = values.len() / history.schema.grid.per_day().unwrap_or(1);
    f64::from(count) < (1.0 - STICKY_SHARE) * days as f64
}

/// Also whether it is like a price: positive, of one order of size, and either holding for a while or moving against
/// the target. So is a temperature in kelvins. So only one that holds, at too few values for bends to give it a curve, is
/// read as a price.
fn role_of(
    history: &History,
    index: usize,
    rows: &Range<usize>,
    [low, high]: [f64; 2],
    may_bend: bool,
) -> (Role, bool) {
    if let Some(Lever { is_price, .. }) = history.lever(index) {
        return (if is_price { Role::Price } else { Role::Number }, is_price);
    }
    let values = training_values(history, index, rows);
    let is_sticky = || {
        values.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64
            >= STICKY_SHARE * count_present(values) as f64
    };
    match history.schema.predictors[index].kind {
        Kind::Categorical(_) => (Role::Category, false),
        Kind::Flag => (Role::Flag, false),
        Kind::Numeric if values.iter().all(|value| value.is_nan() || *value == 0.0 || *value == 1.0) => {
            (Role::Flag, false)
        }
        Kind::Numeric if low <= 0.0 || high > PRICE_RATIO * low => (Role::Number, false),
        Kind::Numeric if is_sticky() => (if may_bend { Role::Number } else { Role::Price }, true),
        Kind::Numeric => (Role::Number, correlation(history, index, rows) < 0.0),
    }
}

/// Of a predictor's changes with the target's, which a common trend does not fake.
fn correlation(history: &History, index: usize, rows: &Range<usize>) -> f64 {
    let (values, target) = (training_values(history, index, rows), &history.observed[rows.clone()]);
    let [unit, target_unit] = [range(values), range(target)].map(|[low, high]| (high - low).recip());
    let (mut product, mut squares, mut target_squares) = (0.0, 0.0, 0.0);
    for (pair, targets) in values.windows(2).zip(target.windows(2)) {
        let (change, target_change) = ((pair[1] - pair[0]) * unit, (targets[1] - targets[0]) * target_unit);
        if (change * target_change).is_finite() {
            product += change * target_change;
            squares += change * change;
            target_squares += target_change * target_change;
        }
    }
    product / (squares * target_squares).sqrt().max(f64::MIN_POSITIVE)
}
