//! The forecast as a table: a point and some quantiles for each step, or for each period.

use super::{Distribution, Noted, ORIGINS, Over, Probability, Source, Totals, each_series};
use crate::Result;
use crate::panel::limits::zeros;
use crate::threads::Job;
use std::borrow::Cow;

/// The probabilities whose quantiles are the columns of a result.
#[derive(Clone)]
pub struct Probabilities {
    pub(crate) ascending: Vec<Probability>,
    /// Where each of `ascending` stands among those that were asked for.
    places: Vec<usize>,
    /// So many of those are the edges of bands: a low one and a high one in turn.
    edges: usize,
}

impl Probabilities {
    /// The two edges of the band at each of `levels`, which are in percent, and then `quantiles`.
    pub fn new(levels: &[f64], quantiles: &[f64]) -> Self {
        let edges = levels.iter().flat_map(|level| [0.5 - level / 200.0, 0.5 + level / 200.0]);
        let none = Self { ascending: Vec::new(), places: Vec::new(), edges: 2 * levels.len() };
        none.with(edges.chain(quantiles.iter().copied()))
    }

    /// With more columns after the others.
    fn with(mut self, values: impl Iterator<Item = f64>) -> Self {
        for probability in values.map(Probability::new) {
            let at = self.ascending.partition_point(|known| known.value <= probability.value);
            self.ascending.insert(at, probability);
            self.places.insert(at, self.places.len());
        }
        self
    }

    /// The values in a row: the point, and then the quantiles.
    pub fn width(&self) -> usize {
        1 + self.places.len()
    }

    /// Writes a row with ascending quantiles into `columns`, which lie one after another in the order asked for.
    pub(crate) fn write(&self, values: &[f64], row: usize, columns: &mut [f64]) {
        let rows = columns.len() / self.width();
        let point = values[0];
        columns[row] = point;
        for (&place, &quantile) in self.places.iter().zip(&values[1..]) {
            // A band holds its forecast, though a slow seller's mean may lie above its 0.9 quantile.
            columns[(1 + place) * rows + row] = match place {
                _ if place >= self.edges => quantile,
                _ if place % 2 == 0 => quantile.min(point),
                _ => quantile.max(point),
            };
        }
    }
}

/// A column of points and one for each probability. The rows are each series' steps in turn, or its periods.
///
/// Each of `own` is a further column, with a probability for each series.
pub fn forecast(
    source: &dyn Source,
    probabilities: &Probabilities,
    own: &[Vec<f64>],
    over: Option<&Over>,
    job: &Job,
) -> Result<Noted<Vec<f64>>> {
    let (panel, width) = (source.panel(), probabilities.width() + own.len());
    let rows = match over {
        Some(over) => {
            (0..panel.len()).map(|index| Ok(over.periods(panel, index)?.len())).sum::<Result<_>>()?
        }
        None => (0..panel.len()).map(|index| panel.steps(index).len()).sum::<usize>(),
    };
    let make = |index: usize, distribution: &Distribution| {
        let probabilities = match own {
            [] => Cow::Borrowed(probabilities),
            _ => Cow::Owned(probabilities.clone().with(own.iter().map(|column| column[index]))),
        };
        let Some(over) = over else {
            return Ok((step_rows(distribution, &probabilities.ascending)?, probabilities));
        };
        let totals = Totals::new(distribution, panel.key(index), panel.steps(index), over.how);
        Ok((totals.rows(&over.periods(panel, index)?, &probabilities.ascending, job)?, probabilities))
    };
    let (mut columns, mut row) = (zeros(rows * width)?, 0);
    let keep = |(made, probabilities): (Vec<f64>, Cow<Probabilities>)| {
        for values in made.chunks_exact(width) {
            probabilities.write(values, row, &mut columns);
            row += 1;
        }
    };
    let origins = if over.is_some() { ORIGINS } else { 0 };
    let notices = each_series(source, origins, width, job, make, keep)?;
    Ok(Noted { result: columns, notices })
}

/// For each step, its point and its quantiles.
pub(crate) fn step_rows(distribution: &Distribution, ascending: &[Probability]) -> Result<Vec<f64>> {
    let width = 1 + ascending.len();
    let (mut rows, mut quantiles) =
        (zeros(distribution.points.len() * width)?, zeros(distribution.points.len() * ascending.len())?);
    if !quantiles.is_empty() {
        distribution.marginals.quantiles(0, ascending, &mut quantiles);
    }
    for (at, row) in rows.chunks_exact_mut(width).enumerate() {
        row[0] = distribution.points[at];
        row[1..].copy_from_slice(&quantiles[at * ascending.len()..][..ascending.len()]);
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_come_in_the_order_asked_for() {
        let (probabilities, mut columns) = (Probabilities::new(&[], &[0.9, 0.1]), [0.0; 6]);
        assert!((probabilities.ascending[0].score + 1.281_551_565_5).abs() < 1e-9);
        probabilities.write(&[5.0, 1.0, 9.0], 1, &mut columns);
        assert_eq!(columns, [0.0, 5.0, 0.0, 9.0, 0.0, 1.0]);
    }

    #[test]
    fn a_band_holds_its_point_and_a_quantile_need_not() {
        let mut columns = [9.0; 4];
        Probabilities::new(&[80.0], &[0.8]).write(&[0.05, 0.0, 0.0, 0.0], 0, &mut columns);
        assert_eq!(columns, [0.05, 0.0, 0.05, 0.0]);
    }
}
