//! A table's rows as the user has them.

/// The id of a row that belongs to no series.
pub const NO_SERIES: u32 = u32::MAX;

/// Numbers in the table's own type, so that no column is copied just to widen it.
#[derive(Debug, Clone, Copy)]
pub enum Numbers<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
    I64(&'a [i64]),
    I32(&'a [i32]),
    I16(&'a [i16]),
    I8(&'a [i8]),
}

/// A column whose values lie `stride` apart, so that one of a row-major block needs no copy.
#[derive(Debug, Clone, Copy)]
pub struct Column<'a> {
    pub numbers: Numbers<'a>,
    pub stride: usize,
}

impl<'a> From<&'a [f64]> for Column<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self { numbers: Numbers::F64(values), stride: 1 }
    }
}

impl Column<'_> {
    #[inline]
    pub(super) fn get(&self, row: usize) -> f64 {
        let at = row * self.stride;
        match self.numbers {
            Numbers::F64(values) => values[at],
            Numbers::F32(values) => values[at].into(),
            Numbers::I64(values) => values[at] as f64,
            Numbers::I32(values) => values[at].into(),
            Numbers::I16(values) => values[at].into(),
            Numbers::I8(values) => values[at].into(),
        }
    }

    /// Appends the values of consecutive rows.
    pub(super) fn append(&self, rows: std::ops::Range<usize>, out: &mut Vec<f64>) {
        match self.numbers {
            _ if self.stride != 1 => out.extend(rows.map(|row| self.get(row))),
            Numbers::F64(values) => out.extend_from_slice(&values[rows]),
            Numbers::F32(values) => out.extend(values[rows].iter().map(|&value| f64::from(value))),
            Numbers::I64(values) => out.extend(values[rows].iter().map(|&value| value as f64)),
            Numbers::I32(values) => out.extend(values[rows].iter().map(|&value| f64::from(value))),
            Numbers::I16(values) => out.extend(values[rows].iter().map(|&value| f64::from(value))),
            Numbers::I8(values) => out.extend(values[rows].iter().map(|&value| f64::from(value))),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Stamps<'a> {
    /// The rows of each series follow one another.
    InOrder,
    Numbers(&'a [i64]),
    /// Ticks since 1970, each `nanos` long: in UTC if `zoned`, else on the wall clock.
    Times {
        ticks: &'a [i64],
        nanos: i64,
        zoned: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Rows<'a> {
    pub len: usize,
    /// Each row's place among the sorted ids. Without ids, the rows hold for every series.
    pub ids: Option<&'a [u32]>,
    pub stamps: Stamps<'a>,
    /// The targets, the predictors, and then any column of capacities; `None` for one that this table lacks.
    pub columns: Vec<Option<Column<'a>>>,
    /// The rows whose targets are not to be learnt from.
    pub excluded: Option<&'a [bool]>,
}
