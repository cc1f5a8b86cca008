//! Forecasts of one setting and of a blend, before they get a band.

use super::average::average;
use super::columns::Columns;
use super::segments::Segments;
use crate::Result;
use crate::stats::{range, within};
use crate::tetragon::options::choices::Setting;
use crate::tetragon::series::history::History;
use crate::tetragon::series::past::Past;
use crate::threads::Job;

/// A long horizon is forecast in at most this many pieces. Past them, the last season repeats.
const MAX_PIECES: usize = 64;
/// Steps where all segments agree still get this share of the mean spread.
const LEAST_SPREAD: f64 = 0.1;
/// The share of the members' standard deviation that adds to the spread.
const DISAGREEMENT: f64 = 0.5;

/// In the data's own units.
pub struct Forecast {
    pub path: Vec<f64>,
    /// The likely size of each step's error, up to a factor that validation finds.
    pub spread: Vec<f64>,
}

impl Forecast {
    /// The last value, with the spread of a random walk.
    pub fn naive(past: &Past, steps: usize) -> Self {
        let spread = (1..=steps).map(|step| past.unit * (step as f64).sqrt());
        Self { path: vec![past.last; steps], spread: spread.collect() }
    }
}

/// A setting's part in a blend.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    /// Indexes the settings tried.
    pub setting: usize,
    pub weight: f64,
}

/// What all series of a panel forecast with.
#[derive(Clone, Copy)]
pub struct Forecaster<'a> {
    pub settings: &'a [Setting],
    pub columns: &'a Columns,
    pub job: &'a Job,
}

impl Forecaster<'_> {
    /// The weighted mean of the members' forecasts; the naive forecast if there are none.
    pub fn blend(&self, past: &Past, members: &[Member], reach: usize) -> Result<Forecast> {
        if members.is_empty() || past.unit == 0.0 {
            return Ok(Forecast::naive(past, reach));
        }
        // Around the last value, so that weights that miss 1 by a rounding error do no harm.
        let (mut path, mut squares, mut spread) = (vec![0.0; reach], vec![0.0; reach], vec![0.0; reach]);
        for member in members {
            let own = self.single(past, &self.settings[member.setting], reach)?;
            for step in 0..reach {
                let change = (own.path[step] - past.last) / past.unit;
                path[step] += member.weight * change;
                squares[step] += member.weight * change * change;
                spread[step] += member.weight * own.spread[step];
            }
        }
        for step in 0..reach {
            let disagreement = (squares[step] - path[step] * path[step]).max(0.0).sqrt();
            spread[step] += DISAGREEMENT * past.unit * disagreement;
            path[step] = past.last + past.unit * path[step];
        }
        let least = LEAST_SPREAD * spread.iter().sum::<f64>() / reach as f64;
        spread.iter_mut().for_each(|spread| *spread += least);
        Ok(Forecast { path, spread })
    }

    /// Forecasts the history's whole horizon, piece by piece, each from those before it.
    pub fn onward(&self, history: &History, members: &[Member]) -> Result<Forecast> {
        let (known, horizon) = (history.filled.len(), history.horizon);
        let past = history.past(known);
        let mut whole = self.blend(&past, members, history.reach)?;
        let [low, high] = range(&[&history.filled[..], &whole.path[..]].concat());
        let pace = (high - low) / (known + history.reach - 1) as f64;
        while whole.path.len() < horizon.min(MAX_PIECES * history.reach) {
            history.habits.keep(&mut whole.path);
            let values = [&history.filled[..], &whole.path[..]].concat();
            let piece = self.blend(&Past::new(&values, &[], Some(past.season)), members, history.reach)?;
            // A piece learns from those before it, so growth would compound with nothing to check it.
            for value in piece.path {
                let room = pace * (whole.path.len() + 1 - history.reach) as f64;
                whole.path.push(within(value, [low - room, high + room]));
            }
        }
        while whole.path.len() < horizon {
            whole.path.push(whole.path[whole.path.len() - past.season.min(whole.path.len())]);
        }
        whole.path.truncate(horizon);
        // Each piece adds its errors to those of the pieces before it.
        let typical = whole.spread.iter().sum::<f64>() / history.reach as f64;
        let later = |step: usize| {
            whole.spread[step % history.reach].hypot(typical * ((step / history.reach) as f64).sqrt())
        };
        Ok(Forecast { spread: (0..horizon).map(later).collect(), path: whole.path })
    }

    /// The forecast of one setting, without its spread.
    pub fn path(&self, past: &Past, setting: &Setting, reach: usize) -> Result<Vec<f64>> {
        let mut path = vec![past.last; reach];
        if let Some(segments) = Segments::find(past, setting, reach, self.columns, self.job)? {
            average(past, &segments, &mut path, &mut []);
        }
        Ok(path)
    }

    fn single(&self, past: &Past, setting: &Setting, reach: usize) -> Result<Forecast> {
        let mut forecast = Forecast::naive(past, reach);
        if let Some(segments) = Segments::find(past, setting, reach, self.columns, self.job)? {
            average(past, &segments, &mut forecast.path, &mut forecast.spread);
        }
        Ok(forecast)
    }
}
