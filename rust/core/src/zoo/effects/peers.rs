//! The level that like series suggest for one with few rows or none.

use crate::panel::AttributeValue;
use crate::stats::{count_present, mean, range, standard_deviation};

/// A number must explain the levels by so many standard errors before it counts at all.
const STANDS_OUT: f64 = 2.5;
/// A line goes on beyond the members' numbers by this share of their range.
const REACH: f64 = 0.5;

/// What like series say of one with few rows or none, with effects taken out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PeerLevel {
    /// Their typical level, in the target's units.
    pub level: f64,
    /// The standard deviation of their levels: of the logarithms if `is_positive`.
    pub between: f64,
    /// The standard deviation of a row about its own series' level, likewise.
    pub within: f64,
    /// Whether none of them was ever negative.
    pub is_positive: bool,
    /// The share of their rows that are 0.
    pub zero_share: f64,
}

/// How the level follows a numeric attribute, such as a floor area.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sizing {
    /// Among the schema's attributes.
    pub attribute: usize,
    /// Whether the number counts by its logarithm.
    pub is_logarithmic: bool,
    /// The members' mean, and the least and the most that counts.
    pub centre: f64,
    pub range: [f64; 2],
    pub slope: f64,
}

/// One series that is learned from.
pub struct Peer<'a> {
    /// Its latest year, without effects.
    pub latest: Vec<f64>,
    pub attributes: &'a [AttributeValue],
}

pub struct Levels {
    pub typical: Option<PeerLevel>,
    pub sizings: Vec<Sizing>,
    /// What those leave of each peer's level, in units of `PeerLevel::between`.
    pub distances: Vec<f64>,
}

impl Levels {
    pub fn of(peers: &[Peer], is_positive: bool) -> Self {
        let (mut levels, mut variances) = (Vec::new(), Vec::new());
        for Peer { latest, .. } in peers {
            let (level, deviation) = (mean(latest), standard_deviation(latest));
            if count_present(latest) == 0 || is_positive && level <= 0.0 {
                levels.push(f64::NAN);
                continue;
            }
            levels.push(if is_positive { level.ln() } else { level });
            variances.push(if is_positive {
                (deviation / level).powi(2).ln_1p()
            } else {
                deviation * deviation
            });
        }
        let latest = || peers.iter().flat_map(|peer| &peer.latest).filter(|value| !value.is_nan());
        let zero_share =
            latest().filter(|value| **value == 0.0).count() as f64 / latest().count().max(1) as f64;
        let sizings = take_out_sizings(&mut levels, peers, is_positive);
        let (centre, count, within) = (mean(&levels), count_present(&levels), mean(&variances).sqrt());
        // A few levels may lie close by chance.
        let between = standard_deviation(&levels)
            .hypot(if is_positive { 1.0 } else { within } / count as f64)
            .max(f64::MIN_POSITIVE);
        let level = if is_positive { centre.exp() } else { centre };
        Self {
            typical: (count > 0).then_some(PeerLevel { level, between, within, is_positive, zero_share }),
            sizings,
            distances: levels.into_iter().map(|level| (level - centre) / between).collect(),
        }
    }
}

/// The attribute that explains most goes first, so that two that say the same are not counted twice.
fn take_out_sizings(levels: &mut [f64], peers: &[Peer], is_positive: bool) -> Vec<Sizing> {
    let mut sizings: Vec<Sizing> = Vec::new();
    loop {
        let unused =
            (0..peers[0].attributes.len()).filter(|&at| sizings.iter().all(|used| used.attribute != at));
        let fitted = unused.filter_map(|attribute| Sizing::fit(attribute, levels, peers, is_positive));
        let Some((sizing, _)) = fitted.max_by(|one, other| one.1.total_cmp(&other.1)) else { return sizings };
        levels.iter_mut().zip(peers).for_each(|(level, peer)| *level -= sizing.shift(peer.attributes));
        sizings.push(sizing);
    }
}

impl Sizing {
    /// With the square of its slope in standard errors, if that stands out.
    fn fit(attribute: usize, levels: &[f64], peers: &[Peer], is_positive: bool) -> Option<(Self, f64)> {
        let pairs = peers.iter().zip(levels).map(|(peer, &level)| (peer.attributes[attribute].number, level));
        let (mut numbers, levels): (Vec<f64>, Vec<f64>) =
            pairs.filter(|(number, level)| !(number + level).is_nan()).unzip();
        let is_logarithmic = is_positive && range(&numbers)[0] > 0.0;
        if is_logarithmic {
            numbers.iter_mut().for_each(|number| *number = number.ln());
        }
        let (centre, mean_level, [low, high]) = (mean(&numbers), mean(&levels), range(&numbers));
        // Series with the same number, such as one store's items, are one piece of evidence.
        let mut distinct = numbers.clone();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let (mut products, mut squares, mut level_squares) = (0.0, 0.0, 0.0);
        for (number, level) in numbers.iter().zip(&levels) {
            products += (number - centre) * (level - mean_level);
            squares += (number - centre).powi(2);
            level_squares += (level - mean_level).powi(2);
        }
        let explained = products * products / (squares * level_squares);
        let evidence = (distinct.len() as f64 - 2.0) * explained / (1.0 - explained).max(f64::EPSILON);
        let (slope, reach) =
            (products / squares * (1.0 - STANDS_OUT.powi(2) / evidence), REACH * (high - low));
        (evidence > STANDS_OUT.powi(2)).then_some((
            Self { attribute, is_logarithmic, centre, range: [low - reach, high + reach], slope },
            evidence,
        ))
    }

    /// What it adds to a level, or to its logarithm. A blank adds nothing.
    pub fn shift(&self, attributes: &[AttributeValue]) -> f64 {
        let Some(number) =
            attributes.get(self.attribute).map(|value| value.number).filter(|number| !number.is_nan())
        else {
            return 0.0;
        };
        let number = if self.is_logarithmic { number.max(f64::MIN_POSITIVE).ln() } else { number };
        self.slope * (number.max(self.range[0]).min(self.range[1]) - self.centre)
    }
}
