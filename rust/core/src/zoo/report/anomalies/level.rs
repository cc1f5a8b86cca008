//! Shifts and drifts: the moving averages of the gaps, and their changes.

use super::rhythm::Rhythm;
use super::running::{Middle, Trail, Usual};
use super::{Alarm, AnomalyKind};

/// Each width of a step is this many times the one before,
const WIDTH_FACTOR: usize = 3;
/// up to this many rows or a third of a day. Over wider ones a drift would look like a step.
const WIDEST: usize = 9;
/// The median of five rows makes values alike over about this many.
const SMOOTHED_ROWS: usize = 3;
/// Steps have heavy tails, and are tested at several widths, so their fence is this many times the others'.
const STEP_FENCE: f64 = 1.75;
/// A drift is a mean over these multiples of the rows that show a level. The short one serves a short history.
const DRIFT_LEVELS: [usize; 2] = [1, 3];
/// Their fences, as shares of the other layers'. One day's mean has heavy tails, and that of three has light ones.
const DRIFT_FENCES: [f64; 2] = [1.25, 0.9];
/// In white noise, a mean's spread is this many times a step's, for the same number of rows.
const MEAN_PER_STEP: f64 = 1.6;
/// What is usual for them is learnt this many levels late, or a drift would pass for usual as it grew.
const LEARNING_DELAY: usize = 14;
/// A drift that has gone on for this many levels is the series' own trend.
const LONGEST_DRIFT: usize = 42;
/// A step with this score still names an unusual mean of about its size, within this many levels.
const HINT_SCORE: f64 = 0.6;
const HINT_LEVELS: usize = 2;
/// An alarm holds until this share of what raised it is left, so that noise does not split it into many.
const HOLD: f64 = 0.5;

pub struct LevelWatch {
    /// The standard deviations that raise an alarm.
    fence: f64,
    level_rows: usize,
    middle: Option<Middle>,
    gaps: Trail,
    /// What is usual for the steps of each width, and for the means over each window.
    steps: Vec<(usize, Usual)>,
    means: [(usize, Usual); 2],
    shift: Option<Shift>,
    /// The largest recent step that came near to raising an alarm.
    hint: Option<Shift>,
    /// The shift or the drift that the last row was in.
    last: Option<Alarm>,
    /// The latest of those, which goes on if the pause since is short.
    latest: Option<Alarm>,
    /// The rows that alarms have gone on for, and those since the last.
    alarmed_rows: usize,
    calm_rows: usize,
}

#[derive(Clone, Copy)]
struct Shift {
    /// The mean gap before it.
    from: f64,
    size: f64,
    score: f64,
    rows: usize,
}

impl LevelWatch {
    pub fn new(rhythm: &Rhythm, fence: f64) -> Self {
        let level_rows = rhythm.level_rows();
        let narrowest = if rhythm.is_intermittent { WIDTH_FACTOR } else { 1 };
        let widths = std::iter::successors(Some(narrowest), |width| Some(width * WIDTH_FACTOR));
        let widths = widths.take_while(|&width| width <= WIDEST.max(level_rows / WIDTH_FACTOR));
        Self {
            fence,
            level_rows,
            // Most rows of a slow seller are 0, and so would their median be.
            middle: (!rhythm.is_intermittent).then(Middle::default),
            gaps: Trail::new(),
            steps: widths.map(|width| (width, rhythm.usual(width + SMOOTHED_ROWS))).collect(),
            means: DRIFT_LEVELS.map(|levels| (levels * level_rows, rhythm.usual_mean(levels * level_rows))),
            shift: None,
            hint: None,
            last: None,
            latest: None,
            alarmed_rows: 0,
            calm_rows: usize::MAX,
        }
    }

    /// `noisiness` is how many times as noisy as usual the latest rows were.
    pub fn read(&mut self, gap: f64, noisiness: f64) -> Option<Alarm> {
        self.gaps.push(self.middle.as_mut().map_or(gap, |middle| {
            middle.push(gap);
            middle.get()
        }));
        self.follow_shift();
        self.look_for_step(noisiness.max(1.0));
        let is_established = self.alarmed_rows > HINT_LEVELS * self.level_rows;
        self.last = match (&self.shift, self.last) {
            // A step within a drift is one more part of it.
            (_, Some(Alarm { kind: AnomalyKind::Drift, score, .. }))
                if is_established && self.shift.as_ref().is_none_or(|shift| shift.score < score) =>
            {
                self.drift()
            }
            (Some(shift), _) => {
                Some(Alarm { kind: AnomalyKind::Shift, score: shift.score, earlier_gap: Some(shift.from) })
            }
            (None, _) => self.drift(),
        };
        self.latest = self.last.or(self.latest);
        self.learn_means();
        self.last
    }

    fn usual_gap(&self) -> f64 {
        self.means[0].1.mean()
    }

    /// A shift is over when the series is back, or the baseline has caught up with it.
    fn follow_shift(&mut self) {
        let aged = self.hint.map(|hint| Shift { rows: hint.rows + 1, ..hint });
        self.hint = aged.filter(|hint| hint.rows <= HINT_LEVELS * self.level_rows);
        let Some(shift) = &mut self.shift else { return };
        shift.rows += 1;
        let rows = shift.rows.div_ceil(WIDTH_FACTOR).min(self.level_rows);
        if (self.gaps.mean(rows, 0) - shift.from) / shift.size < HOLD {
            self.shift = None;
        }
    }

    fn look_for_step(&mut self, noisiness: f64) {
        let usual_gap = self.usual_gap();
        for (width, usual) in &mut self.steps {
            // The median takes a few rows to pass from one level to the next.
            let (from, to) = (self.gaps.mean(*width, *width + SMOOTHED_ROWS - 1), self.gaps.mean(*width, 0));
            let size = to - from;
            let score = usual.score(size).abs() / (STEP_FENCE * self.fence * noisiness);
            usual.learn(size);
            // The way back is a step too, but it leads to the baseline.
            let leaves_baseline = (to - usual_gap) / size > HOLD;
            if score > HINT_SCORE && leaves_baseline && self.hint.is_none_or(|hint| score > hint.score) {
                self.hint = Some(Shift { from, size, score, rows: *width });
            }
            if score > 1.0 && leaves_baseline && self.shift.as_ref().is_none_or(|shift| score > shift.score) {
                let same_way = self.shift.as_ref().filter(|shift| shift.size * size > 0.0);
                self.shift =
                    Some(Shift { from, size, score, rows: same_way.map_or(*width, |shift| shift.rows) });
            }
        }
    }

    /// A shift whose step has worn off keeps its name for as long as the means are unusual.
    fn drift(&self) -> Option<Alarm> {
        let least = if self.last.is_some() { HOLD } else { 1.0 };
        let latest = self.gaps.mean(self.level_rows.div_ceil(WIDTH_FACTOR), 0) - self.usual_gap();
        let (width, narrowest) = &self.steps[0];
        let score = |((rows, usual), fence): (&(usize, Usual), f64)| {
            let mean = self.gaps.mean(*rows, 0);
            // Few means show their own spread poorly, but the many narrowest steps show what noise alone gives them.
            let from_noise = MEAN_PER_STEP * narrowest.spread() * (*width as f64 / *rows as f64).sqrt();
            let spread = usual.spread().max(from_noise);
            // A fault that is over stays in a long mean for a while.
            let is_over = latest / (mean - usual.mean()) < least * HOLD * HOLD;
            if is_over { 0.0 } else { (mean - usual.mean()).abs() / (spread * fence * self.fence) }
        };
        let score = self.means.iter().zip(DRIFT_FENCES).map(score).fold(0.0, f64::max);
        let has_held = |hint: Shift| {
            (HOLD..=1.0 / HOLD).contains(&((self.gaps.mean(hint.rows, 0) - hint.from) / hint.size))
        };
        let kind = if self.hint.is_some_and(has_held) { AnomalyKind::Shift } else { AnomalyKind::Drift };
        let resumed = self.latest.filter(|_| self.calm_rows <= self.level_rows);
        let earlier = resumed.unwrap_or(Alarm { kind, score, earlier_gap: Some(self.usual_gap()) });
        (score > least).then_some(Alarm { score: score.max(earlier.score), ..earlier })
    }

    fn learn_means(&mut self) {
        (self.alarmed_rows, self.calm_rows) = if self.last.is_some() {
            (self.alarmed_rows + 1, 0)
        } else {
            (0, self.calm_rows.saturating_add(1))
        };
        let delay = (LEARNING_DELAY * self.level_rows).min(self.gaps.len() / 4);
        if self.calm_rows > delay || self.alarmed_rows > LONGEST_DRIFT * self.level_rows {
            for (rows, usual) in &mut self.means {
                usual.learn(self.gaps.mean(*rows, delay));
            }
        }
    }
}
