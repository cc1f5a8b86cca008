//! Sheets are read cell by cell, so that a stray cell far from the table costs no more than any other.

use crate::cell;
use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Sheets, open_workbook_auto_from_rs};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Damaged(#[from] calamine::Error),
    #[error("the sheet's cells take over {0} bytes")]
    TooLarge(usize),
    #[error("the sheet's rows and columns in use hold over {0} empty cells")]
    TooSparse(usize),
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub bytes: usize,
    pub empty_cells: usize,
}

pub struct SheetName {
    pub name: String,
    pub is_visible: bool,
}

/// A sheet without its empty rows, and with one empty column for each run of them.
pub struct Sheet {
    /// Comma-separated, under a header that numbers the columns.
    pub csv: String,
    /// Each row's number in the sheet, from 1.
    pub lines: Vec<u32>,
}

/// The text of the cells that hold any, by row and column.
struct Cells {
    texts: BTreeMap<(u32, u32), String>,
    bytes: usize,
    limits: Limits,
}

pub struct Workbook(Sheets<Cursor<Arc<[u8]>>>);

impl Workbook {
    pub fn open(content: &[u8]) -> Result<Self, Error> {
        Ok(Self(open_workbook_auto_from_rs(Cursor::new(content.into()))?))
    }

    /// Those that have cells, unlike charts.
    pub fn sheets(&self) -> Vec<SheetName> {
        let sheets = self.0.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets
            .map(|sheet| SheetName {
                name: sheet.name.clone(),
                is_visible: sheet.visible == SheetVisible::Visible,
            })
            .collect()
    }

    pub fn sheet(&mut self, name: &str, limits: Limits) -> Result<Sheet, Error> {
        let mut cells = Cells { texts: BTreeMap::new(), bytes: 0, limits };
        match &mut self.0 {
            Sheets::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(name).map_err(calamine::Error::from)?;
                while let Some(cell) = reader.next_cell().map_err(calamine::Error::from)? {
                    cells.add(cell.get_position(), cell.get_value().clone().into())?;
                }
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(name).map_err(calamine::Error::from)?;
                while let Some(cell) = reader.next_cell().map_err(calamine::Error::from)? {
                    cells.add(cell.get_position(), cell.get_value().clone().into())?;
                }
            }
            // The other formats were read whole on opening, within calamine's own limit.
            book => {
                let range = book.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    cells.add((top + row as u32, left + column as u32), value.clone())?;
                }
            }
        }
        let mut merged = match &mut self.0 {
            _ if !cells.has_holes() => Vec::new(),
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).map_err(calamine::Error::from)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name).map_err(calamine::Error::from)?,
            _ => Vec::new(),
        };
        merged.sort_by_key(|region| region.start);
        cells.fill_down(&merged)?;
        cells.into_sheet()
    }
}

impl Cells {
    /// Whether a row starts further right than the one above, or skips a cell. Finding merged cells takes a second
    /// reading of the sheet.
    fn has_holes(&self) -> bool {
        let (mut above, mut left) = ((0, u32::MAX), (u32::MAX, 0));
        self.texts.keys().any(|&(row, column)| {
            let is_hole = if row == left.0 { column > left.1 + 1 } else { column > above.1 };
            if row != left.0 {
                above = (row, column);
            }
            left = (row, column);
            is_hole
        })
    }

    /// A label that is merged over several rows holds for each. An amount would then count several times.
    fn fill_down(&mut self, merged: &[Dimensions]) -> Result<(), Error> {
        let starts: BTreeSet<_> = merged.iter().map(|region| region.start).collect();
        let rows: BTreeSet<u32> = self.texts.keys().map(|&(row, _)| row).collect();
        let is_number = |text: &String| text.parse::<f64>().is_ok();
        for &Dimensions { start: (top, column), end: (bottom, _) } in merged {
            let Some(text) = self.texts.get(&(top, column)).filter(|_| bottom > top).cloned() else {
                continue;
            };
            let mut before = self.texts.range((top, 0)..(top, column));
            if is_number(&text) && before.any(|(at, text)| is_number(text) && !starts.contains(at)) {
                continue;
            }
            for &row in rows.range(top + 1..=bottom) {
                self.add((row, column), Data::String(text.clone()))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, position: (u32, u32), value: Data) -> Result<(), Error> {
        let text = cell::text(value);
        if text.is_empty() {
            return Ok(());
        }
        // Cells may share one long text, so the size of the file does not bound theirs.
        self.bytes += text.len();
        if self.bytes > self.limits.bytes {
            return Err(Error::TooLarge(self.limits.bytes));
        }
        self.texts.insert(position, text);
        Ok(())
    }

    /// The columns in use, and the first empty one of each gap between them.
    fn columns(&self) -> Vec<u32> {
        let used: BTreeSet<u32> = self.texts.keys().map(|&(_, column)| column).collect();
        let mut columns: Vec<u32> =
            used.iter().flat_map(|&column| [column, column.saturating_add(1)]).collect();
        columns.dedup();
        columns.retain(|column| Some(column) <= used.last());
        columns
    }

    fn into_sheet(self) -> Result<Sheet, Error> {
        let columns = self.columns();
        let mut rows: Vec<u32> = self.texts.keys().map(|&(row, _)| row).collect();
        rows.dedup();
        if rows.len() * columns.len() - self.texts.len() > self.limits.empty_cells {
            return Err(Error::TooSparse(self.limits.empty_cells));
        }
        let mut csv = columns.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let mut texts = self.texts.into_iter().peekable();
        for &row in &rows {
            for (place, &column) in columns.iter().enumerate() {
                csv.push(if place == 0 { '\n' } else { ',' });
                if let Some((_, text)) = texts.next_if(|(position, _)| *position == (row, column)) {
                    csv.extend(["\"", &text.replace('"', "\"\""), "\""]);
                }
            }
        }
        Ok(Sheet { csv, lines: rows.iter().map(|row| row.saturating_add(1)).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sheet(positions: &[(u32, u32)], empty_cells: usize) -> Result<Sheet, Error> {
        let mut cells =
            Cells { texts: BTreeMap::new(), bytes: 0, limits: Limits { bytes: 100, empty_cells } };
        for &position in positions {
            cells.add(position, Data::String("5\"".into()))?;
        }
        cells.into_sheet()
    }

    #[test]
    fn a_stray_cell_adds_one_row_and_two_columns() {
        let found = sheet(&[(0, 0), (1_048_575, 16_383)], 4).unwrap();
        assert_eq!(found.csv, "0,1,16383\n\"5\"\"\",,\n,,\"5\"\"\"");
        assert_eq!(found.lines, [1, 1_048_576]);
    }

    #[test]
    fn a_diagonal_is_refused() {
        assert!(matches!(sheet(&[(0, 0), (1, 1), (2, 2)], 5), Err(Error::TooSparse(5))));
    }
}
