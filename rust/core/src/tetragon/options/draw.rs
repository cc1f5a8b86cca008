//! The random search's draw of settings.

use super::choices::{Distr, Expansion, Form, OWN_SEASON, Setting};
use super::limits::{MAX_LENGTH, Options};
use crate::distance::Metric;
use crate::sampling::Stream;
use crate::time::Grid;

/// The search's stream, apart from those of the drawn columns.
const STREAM: u64 = u64::MAX;

/// Draws `n_sample` different settings, or all that there are.
///
/// They depend on the options and the grid alone, so every series and every partition of a panel
/// tries the same ones. No layout of segments comes twice before each has come once.
pub fn draw(options: &Options, grid: &Grid) -> Vec<Setting> {
    let mut stream = Stream::new(options.seed, STREAM);
    let mut layouts = layouts(options, grid);
    // The first layout is the soundest guess, and so is always tried.
    stream.shuffle(&mut layouts[1..]);
    let distrs = chosen(&options.distrs, Distr::ALL);
    let mut pairs: Vec<(Metric, Distr)> = chosen(&options.methods, Metric::ALL)
        .into_iter()
        .flat_map(|method| distrs.iter().map(move |&distr| (method, distr)))
        .collect();
    stream.shuffle(&mut pairs[1..]);

    let count = options.n_sample.min(layouts.len() * pairs.len());
    let rounds = count.div_ceil(layouts.len());
    (0..count)
        .map(|index| {
            let (round, layout) = (index / layouts.len(), index % layouts.len());
            let (method, distr) = pairs[(layout * rounds + round) % pairs.len()];
            let Layout { seq_len, expansion, form, stride } = layouts[layout];
            Setting { seq_len, method, distr, expansion, form, stride }
        })
        .collect()
}

/// How a setting cuts and compares its segments.
#[derive(Clone, Copy)]
struct Layout {
    seq_len: usize,
    expansion: Expansion,
    form: Form,
    stride: usize,
}

fn layouts(options: &Options, grid: &Grid) -> Vec<Layout> {
    let mut layouts = Vec::new();
    for expansion in chosen(&options.expansions, Expansion::ALL) {
        for seq_len in chosen(&options.seq_lens, &natural_lengths(grid)) {
            if expansion == Expansion::Centrality {
                layouts.push(Layout { seq_len, expansion, form: Form::Differenced, stride: seq_len });
                continue;
            }
            for stride in chosen(&options.strides, &natural_strides(grid)) {
                let forms = chosen(&options.forms, Form::ALL);
                layouts.extend(forms.into_iter().map(|form| Layout { seq_len, expansion, form, stride }));
            }
        }
    }
    layouts
}

/// The values given, in a fixed order, or else the `open` ones; each once.
fn chosen<T: Copy + Ord>(given: &[T], open: &[T]) -> Vec<T> {
    let mut values = given.to_vec();
    values.sort_unstable();
    values.dedup();
    if given.is_empty() {
        for value in open {
            if !values.contains(value) {
                values.push(*value);
            }
        }
    }
    values
}

fn natural_lengths(grid: &Grid) -> [usize; 4] {
    const LONGEST: usize = 2048;
    match grid.season() {
        1 => [8, 3, 24, 64],
        season => {
            let long = grid.per_week().filter(|&week| week > season).unwrap_or(4 * season);
            [season, (season / 4).max(2), 2 * season, long].map(|length| length.min(LONGEST))
        }
    }
}

/// The season, the cycle above it (a week of days, or 52 weeks), and every step.
fn natural_strides(grid: &Grid) -> [usize; 3] {
    if !grid.has_calendar() {
        return [OWN_SEASON, 1, 1];
    }
    let season = grid.season();
    let above = match grid.per_week() {
        Some(week) if week > season => week,
        Some(week) if week > 1 => 52 * week,
        _ => season,
    };
    [season, above, 1].map(|stride| stride.min(MAX_LENGTH))
}
