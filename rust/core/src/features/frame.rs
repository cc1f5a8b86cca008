//! What terms are made from: a series' columns and its calendar.

use super::smooth::ema;
use super::{Smooth, Timeline};
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Target,
    Predictor(u32),
    Weekday,
    Month,
    /// A public holiday or a weekend.
    DayOff,
    /// A public holiday from Monday to Friday.
    Holiday,
    /// 24 December to 1 January.
    YearEnd,
    /// Hours since 1970 on the local clock.
    Clock,
    /// The position on the grid.
    Position,
    DayOfMonth,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signal {
    pub source: Variable,
    pub smooth: Smooth,
}

pub struct Frame<'a> {
    /// On the models' scale, with its holes filled.
    pub target: Vec<f64>,
    pub predictors: &'a [Cow<'a, [f64]>],
    pub timeline: &'a Timeline,
}

impl Frame<'_> {
    /// Writes the signal's value in each row of the timeline. `Smooth::LikeDays` is that of days off if
    /// `of_days_off`, and else that of working days.
    #[inline(always)]
    pub(super) fn compute(&self, signal: Signal, of_days_off: bool, out: &mut [f64]) {
        let timeline = self.timeline;
        let moments = &timeline.moments;
        let flag = |holds: bool| f64::from(u8::from(holds));
        match signal.source {
            Variable::Target => self.smooth_column(&self.target, signal.smooth, of_days_off, out),
            Variable::Predictor(index) => {
                self.smooth_column(&self.predictors[index as usize], signal.smooth, of_days_off, out);
            }
            Variable::Weekday => fill_rows(out, |row| f64::from(moments[row].weekday)),
            Variable::Month => fill_rows(out, |row| f64::from(moments[row].month)),
            Variable::DayOfMonth => fill_rows(out, |row| f64::from(moments[row].day_of_month)),
            Variable::DayOff => fill_rows(out, |row| flag(timeline.is_day_off(row))),
            Variable::Holiday => {
                fill_rows(out, |row| flag(timeline.holidays[row] && !timeline.weekends[row]))
            }
            Variable::YearEnd => fill_rows(out, |row| {
                flag(matches!((moments[row].month, moments[row].day_of_month), (12, 24..) | (1, 1)))
            }),
            Variable::Clock => fill_rows(out, |row| {
                24.0 * f64::from(moments[row].day) + f64::from(moments[row].second) / 3600.0
            }),
            Variable::Position => fill_rows(out, |row| (timeline.start + row as i64) as f64),
        }
    }

    /// Averages carry the last value through a hole, and are missing wherever the column is.
    #[inline(always)]
    fn smooth_column(&self, column: &[f64], smooth: Smooth, of_days_off: bool, out: &mut [f64]) {
        let start = column.iter().take_while(|value| value.is_nan()).count().min(out.len());
        let end = column.len().min(out.len());
        out[..start].fill(f64::NAN);
        out[end..].fill(f64::NAN);
        let (values, out) = (&column[start..end], &mut out[start..end]);
        let has_holes = smooth != Smooth::Raw && has_holes(values);
        let carried = if has_holes { Cow::Owned(carried_forward(values)) } else { Cow::Borrowed(values) };
        match smooth {
            Smooth::LikeDays { period, seasons } => {
                let average = |averages: [f64; 2], _| averages[usize::from(of_days_off)];
                self.over_like_days(&carried, start, period, seasons, out, average);
            }
            Smooth::LikeDaysSurprise { period, seasons, window } => {
                self.over_like_days(&carried, start, period, seasons, out, |_, surprise| surprise);
                ema(out, window as usize);
            }
            _ => smooth.apply(&carried, out),
        }
        if has_holes {
            out.iter_mut()
                .zip(values)
                .filter(|(_, value)| value.is_nan())
                .for_each(|(out, _)| *out = f64::NAN);
        }
    }

    /// Keeps an EMA of working days and one of days off for each place in the period. `pick` makes each
    /// row's result from its place's two averages, and from how far the row lay from that of its own type.
    #[inline(always)]
    fn over_like_days(
        &self,
        values: &[f64],
        first_row: usize,
        period: u32,
        seasons: u32,
        out: &mut [f64],
        pick: impl Fn([f64; 2], f64) -> f64,
    ) {
        let (period, gain) = (period as usize, 2.0 / (f64::from(seasons) + 1.0));
        let is_daily = period == self.timeline.steps_per_day;
        let mut places =
            vec![[f64::NAN; 2]; period.min(self.timeline.moments.len().max(self.timeline.steps_per_day))];
        for ((out, &value), row) in out.iter_mut().zip(values).zip(first_row..) {
            let place = if is_daily { self.timeline.moments[row].slot as usize } else { row % period };
            let averages = &mut places[place];
            if averages[0].is_nan() {
                *averages = [value; 2];
            }
            let own = &mut averages[usize::from(self.timeline.is_day_off(row))];
            let surprise = value - *own;
            *own += gain * surprise;
            *out = pick(*averages, surprise);
        }
    }
}

#[inline(always)]
fn fill_rows(out: &mut [f64], value: impl Fn(usize) -> f64) {
    out.iter_mut().enumerate().for_each(|(row, out)| *out = value(row));
}

/// With no early exit, so that it vectorises.
#[inline(always)]
fn has_holes(values: &[f64]) -> bool {
    values.iter().fold(false, |any, value| any | value.is_nan())
}

fn carried_forward(values: &[f64]) -> Vec<f64> {
    let mut carried = values.to_vec();
    for row in 1..carried.len() {
        if carried[row].is_nan() {
            carried[row] = carried[row - 1];
        }
    }
    carried
}
