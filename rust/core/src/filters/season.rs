//! Seasonal indices: how far each place in a period lies from the mean of the period around it.

use super::Track;
use crate::stats::Seasons;

/// The share of its latest departure that a steady, an ordinary and a quick index take.
const STEADY: f64 = 0.04;
const ORDINARY: f64 = 0.15;
const QUICK: f64 = 0.35;
/// The same for one that knows working days from days off.
const LIKE_DAYS: f64 = 0.2;
/// A blurred index takes in the places within this share of the period, on each side.
const BLUR: u32 = 24;

/// The rows of an hour and of a day, where those have several, and of any rhythm.
#[derive(Clone, Copy, Default)]
pub struct ClockPeriods {
    pub hour: Option<u32>,
    pub day: Option<u32>,
    /// A period that the calendar does not have, such as that of an order every fourth week.
    pub rhythm: Option<u32>,
}

/// One way to learn a period's shape.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Index {
    pub period: u32,
    /// It is the plain mean of a place's departures, until that would weigh the latest less than this.
    pub gain: f64,
    /// The neighbours on each side that a place is averaged with.
    pub blur: u32,
    /// Whether a departure is from the mean of the period around it. If not, the index repeats the values themselves.
    pub is_centred: bool,
    /// Whether working days and days off each have their own, where the period is a day.
    pub is_by_day_type: bool,
}

/// Indices that add up, each learnt from what those before it leave. With none, there is no season.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Indices(pub Vec<Index>);

/// What the indices of one period add to each row of the clock, as learnt from earlier periods.
#[derive(Clone)]
struct Pattern {
    period: usize,
    /// How many rows past a place its index reads.
    delay: usize,
    values: Vec<f64>,
    /// By day type: whether each row's day is off, and what the index of the other type was there. Empty otherwise.
    others: Vec<(bool, f64)>,
}

/// A season, or a weighted mean of several, worked out for one series.
#[derive(Clone, Default)]
pub struct Patterns(Vec<Pattern>);

impl Indices {
    /// The seasons that are tried.
    pub fn candidates(Seasons { main, long }: Seasons, clock: ClockPeriods) -> Vec<Self> {
        let index = |period, gain| Index { period, gain, blur: 0, is_centred: true, is_by_day_type: false };
        let repeated = |period, gain| Index { is_centred: false, ..index(period, gain) };
        let blurred = |period, gain| Index { blur: period / BLUR, ..index(period, gain) };

        let mut all = Vec::with_capacity(12);
        all.push(Vec::new());
        if main > 1 {
            all.extend(
                [index(main, STEADY), index(main, QUICK), repeated(main, 1.0)].map(|index| vec![index]),
            );
        }
        if main >= BLUR {
            all.extend([STEADY, QUICK].map(|gain| vec![blurred(main, gain)]));
        }
        if let Some(week) = long {
            let smooth_week = Index { blur: main / BLUR, ..index(week, ORDINARY) };
            all.extend([vec![index(main, ORDINARY), smooth_week], vec![index(week, QUICK)]]);
        }
        if main > 1 && clock.day == Some(main) {
            let like_days = |blur| vec![Index { blur, is_by_day_type: true, ..repeated(main, LIKE_DAYS) }];
            all.push(like_days(0));
            all.extend((main >= BLUR).then(|| like_days(main.div_ceil(2 * BLUR))));
        }
        if let Some(hour) = clock.hour {
            all.push(vec![index(hour, STEADY)]);
            all.extend((main > hour).then(|| vec![index(hour, STEADY), blurred(main, ORDINARY)]));
        }
        all.extend(clock.rhythm.map(|period| vec![index(period, STEADY)]));
        all.into_iter().map(Self).collect()
    }

    /// One index, or none where the period is 1.
    pub fn ordinary(period: u32) -> Self {
        let index = Index { period, gain: ORDINARY, blur: 0, is_centred: true, is_by_day_type: false };
        Self(Vec::from_iter((period > 1).then_some(index)))
    }

    /// 1 where there is no season.
    pub fn longest_period(&self) -> usize {
        self.0.iter().map(|index| index.period as usize).max().unwrap_or(1)
    }

    #[inline(always)]
    pub fn patterns(&self, track: Track, departures: &mut Detrended) -> Patterns {
        let mut patterns = Patterns(Vec::with_capacity(self.0.len()));
        for index in self.0.iter().filter(|index| index.period as usize <= track.filled.len()) {
            let pattern = if patterns.0.is_empty() {
                index.pattern(track, departures.of(*index, track.filled))
            } else {
                let mut left = track.filled.to_vec();
                patterns.remove_from(&mut left);
                index.pattern(track, &index.departures(&left))
            };
            patterns.0.push(pattern);
        }
        patterns
    }
}

/// The departures of one series that were last asked for. Indices that differ only in their gain share them.
#[derive(Default)]
pub struct Detrended(Option<(Index, Vec<f64>)>);

impl Detrended {
    #[inline(always)]
    fn of(&mut self, index: Index, values: &[f64]) -> &[f64] {
        let kind = Index { gain: 0.0, is_by_day_type: false, ..index };
        self.0.take_if(|(known, _)| *known != kind);
        if self.0.is_none() {
            self.0 = Some((kind, index.departures(values)));
        }
        self.0.as_ref().map_or(&[], |(_, departures)| departures)
    }
}

impl Index {
    /// The first period has no earlier one, and holds its own departures, so that the filters start level.
    #[inline(always)]
    fn pattern(self, track: Track, departures: &[f64]) -> Pattern {
        let (period, mut others) = (self.period as usize, Vec::new());
        let mut values = match self.is_by_day_type {
            false => self.means(track, departures, |_| true),
            true => {
                let [mut working, off] = [false, true]
                    .map(|is_off| self.means(track, departures, |row| track.days_off[row] == is_off));
                for ((value, off), &is_off) in working.iter_mut().zip(off).zip(track.days_off) {
                    // A type of day that has not been seen yet has no shape.
                    let (own, other) = if is_off { (off, *value) } else { (*value, off) };
                    *value = own;
                    others.push((is_off, if other.is_nan() { 0.0 } else { other }));
                }
                working
            }
        };
        values.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value });
        values[..period].copy_from_slice(&departures[..period]);
        Pattern {
            period,
            delay: if self.is_centred { period / 2 } else { self.blur as usize },
            values,
            others,
        }
    }

    /// For each row of the clock, the index of its place from the earlier rows that `count`. NaN where there are none.
    #[inline(always)]
    fn means(
        self,
        Track { observed, clock, .. }: Track,
        departures: &[f64],
        counts: impl Fn(usize) -> bool,
    ) -> Vec<f64> {
        let period = self.period as usize;
        let (mut places, mut values) = (vec![[f64::NAN, 0.0]; period], vec![0.0; clock.len()]);
        let (mut first, mut place) = (0, (clock[0] % self.period) as usize);
        while first < clock.len() {
            // Rows follow each other through the places, up to the period's end or a change of the clock.
            let mut end = clock.len().min(first + period - place);
            if clock[end - 1] != clock[first] + (end - 1 - first) as u32 {
                end = first + 1;
            }
            for (row, [mean, count]) in (first..end).zip(&mut places[place..]) {
                values[row] = *mean;
                if row < observed.len() && !observed[row].is_nan() && counts(row) {
                    *count += 1.0;
                    let gain = if *count * self.gain < 1.0 { count.recip() } else { self.gain };
                    *mean = if *count == 1.0 {
                        departures[row]
                    } else {
                        *mean + gain * (departures[row] - *mean)
                    };
                }
            }
            let starts_period =
                end - first == period - place && clock.get(end) == Some(&(clock[end - 1] + 1));
            place = if starts_period {
                0
            } else {
                clock.get(end).map_or(0, |count| (count % self.period) as usize)
            };
            first = end;
        }
        values
    }

    /// Each value less the mean of the period around it.
    #[inline(always)]
    fn departures(self, values: &[f64]) -> Vec<f64> {
        let (period, blur, rows) = (self.period as usize, self.blur as usize, values.len());
        // Summed from the first value, so that a large offset costs no precision.
        let mut departures: Vec<f64> = values.iter().map(|value| value - values[0]).collect();
        let (mut sums, mut sum) = (vec![0.0; rows + 1], 0.0);
        for (kept, departure) in sums[1..].iter_mut().zip(&departures) {
            sum += departure;
            *kept = sum;
        }
        for (row, departure) in departures.iter_mut().enumerate().take(if blur > 0 { rows } else { 0 }) {
            let (first, end) = (row.saturating_sub(blur), rows.min(row + blur + 1));
            *departure = (sums[end] - sums[first]) / (end - first) as f64;
        }
        let share = 1.0 / period as f64;
        if !self.is_centred {
            departures.iter_mut().for_each(|departure| *departure -= sums[period] * share);
            return departures;
        }
        // At either end the means go on in a line, or a trend would pass for a season.
        let (half, last) = (period / 2, rows - period);
        let mean = |first: usize| (sums[first + period] - sums[first]) * share;
        let (early, late) = (last.min(half), last.min(period));
        let slope_before = (mean(early) - mean(0)) / early.max(1) as f64;
        let slope_after = (mean(last) - mean(last - late)) / late.max(1) as f64;
        let mut means = Vec::with_capacity(rows + 1);
        means.extend((1..=half).rev().map(|back| mean(0) - slope_before * back as f64));
        means.extend(sums.iter().zip(&sums[period..]).map(|(before, after)| (after - before) * share));
        means.extend((1..=half).map(|ahead| mean(last) + slope_after * ahead as f64));
        // An even period has no middle row, so two means that lie one row apart are averaged.
        let pairs = means.iter().zip(&means[usize::from(period.is_multiple_of(2))..]);
        departures
            .iter_mut()
            .zip(pairs)
            .for_each(|(departure, (one, next))| *departure -= 0.5 * (one + next));
        departures
    }
}

impl Pattern {
    /// The index that `row` would have had, were it known only as it stood at the row `known`.
    #[inline(always)]
    fn at(&self, row: usize, known: usize) -> f64 {
        match (self.others.get(row), self.others.get(known)) {
            _ if known < self.period => 0.0,
            (Some((is_off, _)), Some((was_off, other))) if is_off != was_off => *other,
            _ => self.values.get(known).copied().unwrap_or(0.0),
        }
    }

    /// How far back the index of a row was learnt that was known `step` rows earlier: a whole number of periods.
    #[inline(always)]
    fn back(&self, step: usize) -> usize {
        if step + self.delay <= self.period { 0 } else { (step + self.delay - 1) / self.period * self.period }
    }
}

impl Patterns {
    #[inline(always)]
    pub fn add(&mut self, other: &Self, weight: f64) {
        for pattern in &other.0 {
            let is_alike = |own: &Pattern| {
                (own.period, own.delay, own.others.len())
                    == (pattern.period, pattern.delay, pattern.others.len())
            };
            let place = self.0.iter().position(is_alike).unwrap_or(self.0.len());
            if place == self.0.len() {
                let others = pattern.others.iter().map(|&(is_off, _)| (is_off, 0.0)).collect();
                self.0.push(Pattern { values: vec![0.0; pattern.values.len()], others, ..*pattern });
            }
            let own = &mut self.0[place];
            own.values.iter_mut().zip(&pattern.values).for_each(|(sum, value)| *sum += weight * value);
            own.others.iter_mut().zip(&pattern.others).for_each(|(sum, other)| sum.1 += weight * other.1);
        }
    }

    #[inline(always)]
    pub fn remove_from(&self, values: &mut [f64]) {
        for pattern in &self.0 {
            values.iter_mut().zip(&pattern.values).for_each(|(value, index)| *value -= index);
        }
    }

    /// For each of `rows` rows, the mean of the indices over the period up to it. That is level, and not season.
    pub fn means(&self, rows: usize) -> Vec<f64> {
        let mut means = vec![0.0; rows];
        for Pattern { period, values, .. } in &self.0 {
            let (mut sum, share) = (0.0, 1.0 / *period as f64);
            for ((mean, new), old) in means[*period..].iter_mut().zip(&values[*period..]).zip(values) {
                sum += new - old;
                *mean += sum * share;
            }
        }
        means
    }

    /// Adds `sign` times what the season was expected to add, `step` rows earlier, to the history's rows from `first` on.
    #[inline(always)]
    pub fn add_expected(&self, first: usize, step: usize, sign: f64, out: &mut [f64]) {
        for pattern in &self.0 {
            let back = pattern.back(step);
            if back > 0 && !pattern.others.is_empty() {
                out.iter_mut()
                    .zip(first..)
                    .for_each(|(out, row)| *out += sign * pattern.at(row, row.saturating_sub(back)));
                continue;
            }
            let unknown = (pattern.period + back).saturating_sub(first);
            let known = pattern.values.get(first + unknown - back..).unwrap_or_default();
            out.iter_mut().skip(unknown).zip(known).for_each(|(out, value)| *out += sign * value);
        }
    }

    /// The same for any one row. From the last of a history's `rows`, there is nothing later to hide.
    #[inline(always)]
    pub fn expected(&self, row: usize, step: usize, rows: usize) -> f64 {
        let each = |pattern: &Pattern| {
            let known = if row + 1 >= rows + step { row } else { row.saturating_sub(pattern.back(step)) };
            pattern.at(row, known)
        };
        self.0.iter().map(each).sum()
    }
}
