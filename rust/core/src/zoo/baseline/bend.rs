//! Chooses a series' scale: that on which its changes are likeliest to be of one size.
//!
//! Three scales are judged: the linear one, one that is bent all the way to a logarithm or an asinh, and
//! one halfway. The bend that is taken is a mean of theirs, weighted by their losses, so that a little more
//! data moves it only a little.

use crate::elementary::ln;
use crate::simd::vectorised;
use crate::stats::{deviation, mean};
use crate::zoo::options::{Options, ScaleKind};
use crate::zoo::series::{History, Profile, Scale};
use crate::{Error, Result};

const BENDS: [f64; 3] = [0.0, 0.5, 1.0];
/// So many of the latest rows are judged.
const JUDGED_ROWS: usize = 2000;
/// Fewer rows show no bend, and it takes twice as many for it to count in full.
const ROWS_FOR_A_BEND: f64 = 16.0;
/// The share by which losses differ by chance, times the square root of the rows.
const LUCK: f64 = 0.3;
/// The coefficients of a search read best in the target's own units, so there a bend must win by so many times that luck.
const PLAINNESS: f64 = 3.0;
/// More rows than this do not make the choice surer, as no series keeps to one law.
const TELLING_ROWS: usize = 500;
/// A mean bend this close to an end is taken for that end, so that a clear case gets a plain scale.
const SNAP: f64 = 0.2;

/// `profile` is on the linear scale.
pub fn choose_scale(history: &History, profile: Profile, options: &Options, horizon: u32) -> Result<Profile> {
    let scale = match options.scale {
        Some(kind) => asked_scale(kind, &history.observed, profile.range)?,
        None => best_scale(history, &profile, horizon),
    };
    Ok(Profile {
        scale,
        intermittent_unit: profile.intermittent_unit.filter(|_| scale == Scale::Linear),
        ..profile
    })
}

fn best_scale(history: &History, profile: &Profile, horizon: u32) -> Scale {
    let trust = (history.observed_rows() as f64 / ROWS_FOR_A_BEND - 1.0).min(1.0);
    if profile.intermittent_unit.is_some() || trust <= 0.0 {
        return Scale::Linear;
    }
    let kind = if profile.range[0] < 0.0 { ScaleKind::Asinh } else { ScaleKind::Log };
    let Some(full) = Scale::fit(kind, &history.observed, profile.range) else {
        return Scale::Linear;
    };
    // A trend may go on over the horizon at the pace at which it crossed the history's range.
    let growth = (f64::from(horizon) / profile.rows as f64).min(1.0);
    let bent = |bend: f64| full.bent(bend, profile.range, growth);

    let first = history.rows().saturating_sub(JUDGED_ROWS);
    let (observed, filled) = (&history.observed[first..], &history.filled[first..]);
    let season = profile.seasons.main as usize;
    let season = if 2 * season < filled.len() && season > 1 { season } else { 0 };
    let mut losses = BENDS.map(|bend| {
        vectorised(
            #[inline(always)]
            || loss(bent(bend), observed, filled, season),
        )
    });
    let luck = LUCK / ((filled.len() - season).min(TELLING_ROWS) as f64).sqrt();
    losses[0] -= PLAINNESS * luck * profile.search_weight;
    bent(trust * mean_bend(losses, luck))
}

/// Laplace's negative log-likelihood of a row, as the steadiest of three changes has it: that from the row before, that
/// from the season before, and the second's own change. `season` is 0 where there is none.
#[inline(always)]
fn loss(scale: Scale, observed: &[f64], filled: &[f64], season: usize) -> f64 {
    let (scaled, rows) = (scale.forward_all(filled), filled.len());
    let (now, known) = (&scaled[season + 1..], &observed[season + 1..]);
    let mut changes = vec![0.0; now.len()];
    let mut least = f64::INFINITY;
    for [of_row, of_season, of_both] in
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, -1.0]].into_iter().take(if season > 0 { 3 } else { 1 })
    {
        let earlier = scaled[season..].iter().zip(&scaled[1..]).zip(&scaled);
        for (((change, now), known), ((row, season), both)) in
            changes.iter_mut().zip(now).zip(known).zip(earlier)
        {
            // The last part passes a hole's NaN on.
            *change = now - (of_row * row + of_season * season + of_both * both) + 0.0 * known;
        }
        least = least.min(deviation(&changes));
    }
    let mut slopes = scale.log_slopes(&filled[rows - now.len()..]);
    slopes.iter_mut().zip(known).for_each(|(slope, known)| *slope += 0.0 * known);
    ln(least.max(f64::MIN_POSITIVE)) - mean(&slopes)
}

fn asked_scale(kind: ScaleKind, observed: &[f64], range: [f64; 2]) -> Result<Scale> {
    if range[0] < 0.0 && matches!(kind, ScaleKind::Sqrt | ScaleKind::Log) {
        let cause = "it has negative values, which scale=\"log\" and \"sqrt\" cannot take: use \"asinh\"";
        return Err(Error::Data(cause.into()));
    }
    Ok(Scale::fit(kind, observed, range).unwrap_or(Scale::Linear))
}

/// The mean of `BENDS`, whose weights fall by a factor of e for each `luck` of their losses.
fn mean_bend(losses: [f64; 3], luck: f64) -> f64 {
    let least = losses.into_iter().fold(f64::INFINITY, f64::min);
    let weights = losses.map(|loss| ((least - loss) / luck).exp());
    let bend = weights.iter().zip(BENDS).map(|(weight, bend)| weight * bend).sum::<f64>()
        / weights.iter().sum::<f64>();
    // A hundredth of a bend changes no forecast, and a power that near 0 would lose digits.
    let bend = ((bend - SNAP) / (1.0 - 2.0 * SNAP) * 100.0).round() / 100.0;
    if bend > 0.0 { bend.min(1.0) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_winner_is_taken_as_it_is() {
        assert_eq!(mean_bend([0.0, 1.0, 1.0], 0.01), 0.0);
        assert_eq!(mean_bend([1.0, 0.0, 1.0], 0.01), 0.5);
        assert_eq!(mean_bend([1.0, 1.0, 0.0], 0.01), 1.0);
        assert_eq!(mean_bend([f64::NAN; 3], 0.01), 0.0);
    }

    #[test]
    fn the_bend_has_no_jump_where_one_scale_overtakes_another() {
        let bends: Vec<f64> =
            (-50..=50).map(|lead| mean_bend([0.0, 0.005, f64::from(lead) * 1e-3], 0.01)).collect();
        assert!(bends.windows(2).all(|pair| (0.0..0.05).contains(&(pair[0] - pair[1]))));
        assert_eq!((bends[0], bends[100]), (1.0, 0.0));
    }
}
