//! Whether a series' effects multiply or add.

use super::response::{Link, Response};
use crate::filters::Whitening;
use crate::stats::{count_present, mean, range};
use crate::zoo::options::ScaleKind;

/// Effects add if that raises the log likelihood by this much. Most things that people count multiply.
const ADDING_MARGIN: f64 = 4.0;

/// The link that the options, the values or the panel leave no choice about. `shared_unit` is that of a panel with
/// negative values.
pub fn forced(response: &Response, scale: Option<ScaleKind>, shared_unit: Option<f64>) -> Option<Link> {
    if let Some(unit) = shared_unit {
        return Some(Link::Add { unit });
    }
    if !response.is_positive || response.can_add() && scale == Some(ScaleKind::Linear) {
        return Some(response.additive_link());
    }
    (!response.can_add() || scale == Some(ScaleKind::Log)).then_some(Link::Multiply)
}

/// Whether effects that were fitted as factors would fit better as amounts in the same proportions. `effects` are
/// their logarithms, and `left` is what they and `drift` leave of the target's.
pub fn amounts_fit_better(
    response: &Response,
    whitening: &Whitening,
    left: &[f64],
    effects: &[f64],
    drift: &[f64],
) -> bool {
    const LEFT: usize = 0;
    const TARGET: usize = 1;
    const AMOUNT: usize = 2;
    const DRIFT: usize = 3;
    let row = |at: usize| [left[at], response.values[at] / response.mean, effects[at].exp(), drift[at]];
    let known = |row: [f64; 4]| row.map(|value| if value.is_nan() { 0.0 } else { value });
    let mut errors: Vec<[f64; 4]> = (0..left.len()).map(row).map(known).collect();
    whitening.forward(&mut errors);
    // Gram-Schmidt, which leaves the errors of the target's regression on the drift and the amounts.
    for (column, regressor) in [(AMOUNT, DRIFT), (TARGET, DRIFT), (TARGET, AMOUNT)] {
        let product = |other: usize| -> f64 {
            errors
                .iter()
                .enumerate()
                .map(|(at, row)| f64::from(whitening.weight(at)) * row[regressor] * row[other])
                .sum()
        };
        let slope = product(column) / product(regressor).max(f64::MIN_POSITIVE);
        errors.iter_mut().for_each(|row| row[column] -= slope * row[regressor]);
    }
    let forecasts = |link: Link, column: usize| {
        let error = |(row, judged): (&[f64; 4], &f64)| if judged.is_nan() { f64::NAN } else { row[column] };
        response.forecasts(link, &errors.iter().zip(&whitening.errors).map(error).collect::<Vec<_>>())
    };
    is_better(&forecasts(response.additive_link(), TARGET), &forecasts(Link::Multiply, LEFT), response)
}

/// Whether additive forecasts beat multiplicative ones. Errors are measured against the root of the level, which is
/// halfway between the two, so that the shape of the effects decides and not that of the noise.
pub fn is_better(added: &[f64], multiplied: &[f64], response: &Response) -> bool {
    let (mut added_loss, mut multiplied_loss, mut count) = (0.0, 0.0, 0.0);
    for ((value, added), multiplied) in response.values.iter().zip(added).zip(multiplied) {
        if !(added + multiplied).is_nan() {
            let weight = (multiplied + 0.1 * response.mean).sqrt().recip();
            added_loss += weight * (value - added).abs();
            multiplied_loss += weight * (value - multiplied).abs();
            count += 1.0;
        }
    }
    count * (multiplied_loss / added_loss).ln() > ADDING_MARGIN
}

/// Whether the level in one eighth of the history is over twice that in another.
pub fn has_moved_far(response: &Response) -> bool {
    let parts =
        response.values.chunks(response.values.len().div_ceil(8)).filter(|part| count_present(part) > 0);
    let [low, high] = range(&parts.map(mean).collect::<Vec<_>>());
    high > 2.0 * low
}
