//! A result table on its way out: typed columns, each row keyed by a series and perhaps a position.

use std::collections::HashMap;

#[derive(Debug, Clone)]
pub enum Cells {
    Floats(Vec<f64>),
    Ints(Vec<i64>),
    /// Each row's index into the distinct texts.
    Texts(Vec<i64>, HashMap<String, i64>),
}

pub enum Value<'a> {
    Float(f64),
    Int(usize),
    Position(i64),
    Text(&'a str),
}

pub const FLOATS: fn() -> Cells = || Cells::Floats(Vec::new());
pub const INTS: fn() -> Cells = || Cells::Ints(Vec::new());
pub const TEXTS: fn() -> Cells = || Cells::Texts(Vec::new(), HashMap::new());
pub type Heading = (&'static str, fn() -> Cells);

#[derive(Debug, Clone)]
pub struct Table {
    pub series: Vec<i64>,
    /// Empty in a table that has no time column.
    pub positions: Vec<i64>,
    pub columns: Vec<(&'static str, Cells)>,
    /// What the user should know of it.
    pub notices: Vec<String>,
}

impl Table {
    pub fn new(headings: &[Heading]) -> Self {
        Self {
            series: Vec::new(),
            positions: Vec::new(),
            notices: Vec::new(),
            columns: headings.iter().map(|(name, new)| (*name, new())).collect(),
        }
    }

    pub fn push<'a>(
        &mut self,
        series: usize,
        position: Option<i64>,
        values: impl IntoIterator<Item = Value<'a>>,
    ) {
        self.series.push(series as i64);
        self.positions.extend(position);
        for ((name, column), value) in self.columns.iter_mut().zip(values) {
            match (column, value) {
                (Cells::Floats(column), Value::Float(value)) => column.push(value),
                (Cells::Ints(column), Value::Int(value)) => column.push(value as i64),
                (Cells::Ints(column), Value::Position(position)) => column.push(position),
                (Cells::Texts(codes, texts), Value::Text(text)) => codes.push(code(texts, text)),
                _ => unreachable!("a value of another type in column {name}"),
            }
        }
    }

    /// The rows of tables that all have these headings.
    pub fn joined(headings: &[Heading], tables: Vec<Self>) -> Self {
        let mut whole = Self::new(headings);
        for table in tables {
            whole.series.extend(table.series);
            whole.positions.extend(table.positions);
            whole.notices.extend(table.notices);
            for ((_, column), (_, more)) in whole.columns.iter_mut().zip(table.columns) {
                match (column, more) {
                    (Cells::Floats(column), Cells::Floats(more)) => column.extend(more),
                    (Cells::Ints(column), Cells::Ints(more)) => column.extend(more),
                    (Cells::Texts(codes, texts), Cells::Texts(more, more_texts)) => {
                        let renumbered: Vec<i64> =
                            in_order(more_texts).iter().map(|text| code(texts, text)).collect();
                        codes.extend(more.into_iter().map(|old| renumbered[old as usize]));
                    }
                    _ => unreachable!("the tables have the same headings"),
                }
            }
        }
        whole
    }
}

fn code(texts: &mut HashMap<String, i64>, text: &str) -> i64 {
    texts.get(text).copied().unwrap_or_else(|| {
        texts.insert(text.into(), texts.len() as i64);
        texts.len() as i64 - 1
    })
}

/// The distinct texts of a column, by their index.
pub fn in_order(texts: HashMap<String, i64>) -> Vec<String> {
    let mut texts: Vec<_> = texts.into_iter().collect();
    texts.sort_unstable_by_key(|(_, code)| *code);
    texts.into_iter().map(|(text, _)| text).collect()
}
