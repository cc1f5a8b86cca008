//! The hours and days of the week at which data can occur.

/// Weeks start on Thursday, as 1970 did.
pub(super) const THURSDAY: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Opening {
    /// The steps of a whole day, open or not.
    pub day: u32,
    /// The open steps of the week, rising.
    pub open: Vec<u32>,
    /// How many steps an open day has, if all have the same ones.
    per_day: Option<u32>,
}

impl Opening {
    pub fn of(day: u32, open: Vec<u32>) -> Self {
        Self { day, per_day: shared_hours(day.max(1), &open), open }
    }

    /// `None` if nothing is closed, or everything.
    pub fn new(day: usize, is_open: impl Fn(usize) -> bool) -> Option<Self> {
        let open: Vec<u32> = (0..7 * day).filter(|&step| is_open(step)).map(|step| step as u32).collect();
        if open.is_empty() || open.len() == 7 * day {
            return None;
        }
        Some(Self::of(day as u32, open))
    }

    pub fn monday_to_friday(day: usize) -> Option<Self> {
        Self::new(day, |step| (step / day + THURSDAY) % 7 < 5)
    }

    pub fn per_day(&self) -> Option<usize> {
        self.per_day.map(|steps| steps as usize)
    }

    pub fn per_week(&self) -> usize {
        self.open.len()
    }

    /// The open days of the week, where 0 is Monday.
    pub fn weekdays(&self) -> Vec<usize> {
        let is_open =
            |weekday| self.open.iter().any(|step| ((step / self.day) as usize + THURSDAY) % 7 == weekday);
        (0..7).filter(|&weekday| is_open(weekday)).collect()
    }

    #[inline]
    pub fn index(&self, position: i64) -> i64 {
        let count = self.open.len() as i64;
        let week = position.div_euclid(count).saturating_mul(7 * i64::from(self.day));
        week.saturating_add(self.open[position.rem_euclid(count) as usize].into())
    }

    /// The position of an index or, if that is closed, the next position as an error.
    #[inline]
    pub fn position(&self, index: i64) -> Result<i64, i64> {
        let week = 7 * i64::from(self.day);
        let position = |rank| index.div_euclid(week) * self.open.len() as i64 + rank as i64;
        self.open.binary_search(&(index.rem_euclid(week) as u32)).map(position).map_err(position)
    }

    pub fn is_valid(&self, day: usize) -> bool {
        self.day as usize == day
            && self.open.is_sorted_by(|a, b| a < b)
            && self.open.last().is_some_and(|&last| (last as usize) < 7 * day)
    }
}

fn shared_hours(day: u32, open: &[u32]) -> Option<u32> {
    let mut days = open.chunk_by(|a, b| a / day == b / day);
    let first = days.next()?;
    let same = |other: &[u32]| other.iter().map(|step| step % day).eq(first.iter().map(|step| step % day));
    if days.all(same) { Some(first.len() as u32) } else { None }
}
