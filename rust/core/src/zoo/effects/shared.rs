//! What the series of a panel have in common. Each coefficient is a sum over layers: what all series share, what
//! those with the same value of each attribute share, and what is a series' own.

use super::columns::{Columns, EffectTerm, Pace, Periods, Reading};
use super::layers::{self, Learned};
use super::peers::{Levels, Peer, PeerLevel, Sizing};
use super::regression::{Estimate, Evidence, Link, PanelPrior, Response, are_amounts};
use super::setting::{Guidance, Setting, period_means, start_preference, training_rows};
use super::study::Study;
use super::{borrowed, closed_days, scan};
use crate::Result;
use crate::panel::Panel;
use crate::stats::{count_present, mean, range};
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::{History, TRAINING_ROWS, without_returns};
use rayon::prelude::*;

/// The series that are learned from: of sub-daily data, and of other data. Each holds a matrix of its terms meanwhile.
const MOST_HOURLY_MEMBERS: usize = 50;
const MOST_MEMBERS: usize = 100;
/// Each value of an attribute needs members of its own: in daily data, and in coarser data, whose fits are cheap.
const MOST_GROUPED_MEMBERS: [usize; 2] = [250, 1000];

/// Effects multiply in a panel if they do in this share of its series.
const AGREEMENT: f64 = 0.8;
/// The evidence, as a sum of squared standard errors, that overturns what a weekly stamp's weekday suggests.
const OVERTURNS: f64 = 30.0;
/// A panel is closed on a day on which under this share of the usual number of its series sell.
const FEW_SELL: f64 = 0.1;
/// Series share slow swings that their errors one period ahead hardly show.
const LEAST_CORRELATION: f64 = 0.05;
/// The precision of a series' level, in units of the levels' spread: far beyond that of any prediction of it.
const LEVEL_PRECISION: f64 = 100.0;

/// What the series of a panel have in common.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SharedEffects {
    pub(crate) readings: Vec<Reading>,
    pub(crate) closed_days: Vec<EffectTerm>,

    pub(crate) multiplies: bool,
    /// `None` leaves it to each series.
    pub(crate) stamps_start: Option<bool>,
    pub(crate) learned: Learned,
    /// `EffectTerm::Level` counts from its `level`, in units of its `between`.
    pub(crate) typical: Option<PeerLevel>,
    pub(crate) sizings: Vec<Sizing>,
    /// `Guidance::opening`.
    pub(crate) opening: Option<i64>,
    /// The unit of effects that add, for a series with no values of its own.
    pub(crate) unit: f64,
}

/// A series that is learned from, after a first fit of its own.
struct SampledSeries<'a> {
    history: &'a History<'a>,
    periods: Periods,
    readings: Vec<Reading>,
    study: Study,
    /// Its errors in standard deviations.
    scores: Vec<f64>,
}

impl SharedEffects {
    /// `sample` lists the series to learn from, by rising key. It is empty for a lone series, or with `pool=False`.
    pub fn learn(panel: &Panel, sample: &[usize], options: &Options, job: &Job) -> Result<Self> {
        let grid = &panel.schema().grid;
        let pace = Pace::of(grid);
        let most = match pace {
            Pace::Hours => MOST_HOURLY_MEMBERS,
            _ if panel.schema().attributes.is_empty() => MOST_MEMBERS,
            _ => MOST_GROUPED_MEMBERS[usize::from(!pace.is_daily())],
        };
        // A series that never moved has no evidence of effects. Where none has, a launch still needs their level.
        let has_moved = |target: &[f64]| matches!(range(target), [low, high] if low < high);
        let are_all_still = !sample.iter().any(|&index| has_moved(panel.series(index).target));
        let mut series: Vec<_> = sample
            .iter()
            .map(|&index| panel.series(index))
            .filter(|series| has_moved(series.target) || (are_all_still && !series.is_launch()))
            .take(most)
            .collect();
        // Shares of a level and shares of a spread cannot be compared, so the commoner kind of series decides.
        let amounts =
            series.iter().filter(|series| are_amounts(&without_returns(series.target.into()))).count();
        let is_of_amounts = 2 * amounts >= series.len();
        series.retain(|series| are_amounts(&without_returns(series.target.into())) == is_of_amounts);
        if series.is_empty() {
            return Ok(Self::default());
        }
        let rows = pace.training_rows(grid).min(TRAINING_ROWS);
        let histories: Vec<History> =
            series.par_iter().map(|series| History::new(panel, series, rows, series.steps.end)).collect();
        let mut shared = Self {
            readings: common_readings(&histories, options),
            stamps_start: Some(stamps_start(&histories)),
            opening: histories.iter().map(|history| history.launch).min(),
            ..Self::default()
        };
        let guidance = shared.guidance(&histories[0]);
        let first_fit = |history| job.check().map(|()| SampledSeries::new(history, &guidance, options));
        let mut members: Vec<SampledSeries> = histories.par_iter().map(first_fit).collect::<Result<_>>()?;
        let together = Together::of(&members, options);
        let weigh =
            |member: &mut SampledSeries| job.check().map(|()| member.evidence(&together, &guidance, options));
        let mut evidence: Vec<Evidence> = members.par_iter_mut().map(weigh).collect::<Result<_>>()?;

        let multiplying = members.iter().filter(|member| member.study.link == Link::Multiply).count();
        shared.multiplies = multiplying as f64 >= AGREEMENT * members.len() as f64;
        shared.unit = mean(&members.iter().map(SampledSeries::unit).collect::<Vec<_>>());
        let Levels { typical, sizings, distances } = levels(&members);
        for ((evidence, member), level) in evidence.iter_mut().zip(&members).zip(distances) {
            let mut estimates = borrowed::season_estimates(&member.study, &member.periods);
            // A part of a day has no daily mean to measure its hours from.
            if pace == Pace::Hours && Some(member.history.observed_rows()) >= grid.per_day() {
                estimates.extend(borrowed::hour_estimates(member.history));
            }
            estimates.extend(
                (!level.is_nan())
                    .then_some((EffectTerm::Level, Estimate { value: level, precision: LEVEL_PRECISION })),
            );
            evidence.extend(estimates);
        }
        let attributes: Vec<_> = histories.iter().map(|history| history.attributes).collect();
        shared.learned = layers::learn(&mut evidence, &attributes, together.correlation, job)?;
        (shared.typical, shared.sizings, shared.closed_days) = (typical, sizings, together.closed_days);
        Ok(shared)
    }

    pub fn launch(&self, history: &History) -> Option<PeerLevel> {
        let typical = self.typical?;
        // Where too few members have a level for layers to be learnt, all are alike.
        let PanelPrior { mean, mean_variance, spread } =
            match self.learned.terms.binary_search(&EffectTerm::Level) {
                Ok(at) => self.learned.panel_priors(history.attributes)[at],
                Err(_) => PanelPrior { mean: 0.0, mean_variance: 0.0, spread: 1.0 },
            };
        let sized: f64 = self.sizings.iter().map(|sizing| sizing.shift(history.attributes)).sum();
        let shift = mean * typical.between + sized;
        let level = if typical.is_positive { typical.level * shift.exp() } else { typical.level + shift };
        Some(PeerLevel { level, between: typical.between * (spread + mean_variance).sqrt(), ..typical })
    }

    pub(super) fn guidance(&self, history: &History) -> Guidance<'_> {
        let is_blank = history.observed_rows() == 0;
        let is_alike = |typical: PeerLevel| is_blank || typical.is_positive == are_amounts(&history.observed);
        let is_alike = self.typical.is_none_or(is_alike);
        let panel_priors = if is_alike { self.learned.panel_priors(history.attributes) } else { Vec::new() };
        Guidance {
            panel_priors: self.learned.terms.iter().zip(panel_priors).collect(),
            readings: &self.readings,
            closed_days: &self.closed_days,
            multiplies: self.multiplies,
            opening: self.opening.filter(|_| is_alike),

            unit: self.typical.filter(|typical| !typical.is_positive && is_blank).map(|_| self.unit),
            stamps_start: self.stamps_start.unwrap_or_else(|| stamps_start(std::slice::from_ref(history))),
        }
    }
}

/// A week is named by its Monday or by its last day, unless its holidays and events show otherwise.
fn stamps_start(histories: &[History]) -> bool {
    let first = &histories[0];
    let is_monday = first.timeline.moments[0].weekday == 0;
    let has_days =
        |history: &&History| !history.calendar.holidays().is_empty() || !history.calendar.events().is_empty();
    if !matches!(Pace::of(&first.schema.grid), Pace::Weeks(_)) {
        return true;
    }
    let preferences: Vec<f64> =
        histories.iter().filter(has_days).take(MOST_HOURLY_MEMBERS).map(start_preference).collect();
    mean(&preferences) + if is_monday { OVERTURNS } else { -OVERTURNS } > 0.0
}

fn common_readings(histories: &[History], options: &Options) -> Vec<Reading> {
    let own: Vec<Vec<Reading>> = histories
        .par_iter()
        .map(|history| Reading::all(history, training_rows(history), &[], options))
        .collect();
    let mut all: Vec<&Reading> = own.iter().flatten().collect();
    all.sort_by_key(|reading| reading.index);
    all.chunk_by(|one, next| one.index == next.index).filter_map(Reading::common).collect()
}

impl<'a> SampledSeries<'a> {
    fn new(history: &'a History<'a>, guidance: &Guidance, options: &Options) -> Self {
        let periods =
            Periods::new(history, training_rows(history), guidance.stamps_start).with_season_of(history);
        let readings = Reading::all(history, periods.rows(), guidance.readings, options);
        let setting = Setting { source: Columns::new(history, &periods, &readings), guidance, options };
        let mut values = period_means(history, &periods);
        closed_days::find(&setting.source, &mut values, &[], &|term| setting.allows(term));
        // One pass will do, as the fit together makes up for the rest.
        let study = Study::of(&setting, Response::new(values, periods.season), 1);
        let scores = study.whitening(&setting, true).map_or_else(Vec::new, |whitening| whitening.scores());
        Self { history, periods, readings, study, scores }
    }

    /// Of all its candidates and of the days that stand out in the panel, whatever its own fit made of them.
    fn evidence(&mut self, together: &Together, guidance: &Guidance, options: &Options) -> Evidence {
        let setting =
            Setting { source: Columns::new(self.history, &self.periods, &self.readings), guidance, options };
        let mut terms = setting.candidates();
        terms.extend(
            self.study
                .design
                .terms
                .iter()
                .chain(&together.days)
                .filter(|term| setting.may_fit(term))
                .cloned(),
        );
        terms.sort();
        terms.dedup();
        self.study.set_terms(&setting, terms);
        self.study
            .whitening(&setting, true)
            .and_then(|whitening| self.study.evidence(&whitening, &self.periods))
            .unwrap_or_default()
    }

    fn peer(&self) -> Peer<'a> {
        let mut values = self.study.adjusted();
        let year = (self.periods.len() as f64 / self.periods.years().max(1.0)) as usize;
        let mut latest = values.split_off(values.len().saturating_sub(year.max(4)));
        // Parts of days have no daily mean, but they show a level.
        if count_present(&latest) == 0 {
            latest = self.history.observed.to_vec();
        }
        Peer { latest, attributes: self.history.attributes }
    }

    fn unit(&self) -> f64 {
        match self.study.response.additive_link() {
            Link::Add { unit } => unit,
            Link::Multiply => 1.0,
        }
    }
}

/// What shows only when the members are added up by period.
struct Together {
    /// The mean correlation of two members' errors. The higher it is, the less more members tell.
    correlation: f64,
    days: Vec<EffectTerm>,
    closed_days: Vec<EffectTerm>,
}

impl Together {
    fn of(members: &[SampledSeries], options: &Options) -> Self {
        let longest = members.iter().max_by_key(|member| member.periods.len()).expect("a member");
        let (periods, count) = (&longest.periods, longest.periods.len());
        let [mut sums, mut scored, mut selling, mut seen] = std::array::from_fn(|_| vec![0.0_f64; count]);
        let mut own_squares = 0.0;
        for member in members {
            let values = period_means(member.history, &member.periods);
            for (period, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                let Some(at) = periods.covering(member.periods.first_days[period]) else { continue };
                selling[at] += f64::from(*value != 0.0);
                seen[at] += 1.0;
                if let Some(score) = member
                    .scores
                    .get(period)
                    .filter(|score| !score.is_nan())
                    .map(|score| score.clamp(-3.0, 3.0))
                {
                    sums[at] += score;
                    scored[at] += 1.0;
                    own_squares += score * score;
                }
            }
        }
        let variance = own_squares / scored.iter().sum::<f64>();
        let pairs: f64 = scored.iter().map(|count| count * (count - 1.0)).sum();
        let products = sums.iter().map(|sum| sum * sum).sum::<f64>() - own_squares;
        let correlation = Some(products / pairs / variance)
            .filter(|ratio| *ratio > 0.0)
            .map_or(0.0, |ratio| ratio.min(1.0));
        let deviation = |count: f64| (variance * count * (1.0 + (count - 1.0) * correlation)).sqrt();
        let scores: Vec<f64> = sums.iter().zip(&scored).map(|(sum, &count)| sum / deviation(count)).collect();
        let source = Columns::new(longest.history, periods, &[]);
        let mut days = scan::recurring_days(&source, scores, &[], members.len());
        // A day that several members found for themselves has left their errors.
        let mut found: Vec<&EffectTerm> = members
            .iter()
            .flat_map(|member| &member.study.design.terms)
            .filter(|term| term.is_scanned())
            .collect();
        found.sort_unstable();
        let is_common = |same: &&[&EffectTerm]| same.len() >= layers::least_finders(members.len());
        days.extend(found.chunk_by(PartialEq::eq).filter(is_common).map(|same| same[0].clone()));

        let usual = selling.iter().sum::<f64>() / seen.iter().sum::<f64>();
        let share = |(&selling, &seen): (&f64, &f64)| {
            if selling < FEW_SELL * usual * seen { 0.0 } else { selling / seen }
        };
        let mut shares: Vec<f64> = selling.iter().zip(&seen).map(share).collect();
        let closed_days =
            closed_days::find(&source, &mut shares, &[], &|term| options.uses(term.dictionary()));
        Self { correlation: correlation.max(LEAST_CORRELATION), days, closed_days }
    }
}

fn levels(members: &[SampledSeries]) -> Levels {
    let peers: Vec<Peer> = members.iter().map(SampledSeries::peer).collect();
    // Where none sells, their level is 0, which has no logarithm.
    let is_positive = members.iter().all(|member| member.study.response.is_positive)
        && peers.iter().any(|peer| mean(&peer.latest) > 0.0);
    Levels::of(&peers, is_positive)
}
