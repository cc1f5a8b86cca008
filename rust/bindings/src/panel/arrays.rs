//! A table's columns, read in place from NumPy's memory.

use super::{Array, require};
use numpy::{Element, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tercet_core::panel::{Column, Numbers, Rows, Stamps};

/// `tercet.tables.reading.Arrays`.
#[derive(FromPyObject)]
pub struct Arrays<'py> {
    rows: usize,
    ids: Option<PyReadonlyArray1<'py, u32>>,
    ticks: Option<PyReadonlyArray1<'py, i64>>,
    pub nanos: Option<i64>,
    zoned: bool,
    // Not `PyReadonlyArray1`: its bookkeeping is quadratic in the columns of one block.
    columns: Vec<Option<Bound<'py, PyAny>>>,
    excluded: Option<PyReadonlyArray1<'py, bool>>,
}

impl Arrays<'_> {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// `width` is the number of columns that the schema has.
    pub fn as_rows(&self, width: usize) -> PyResult<Rows<'_>> {
        let ids = self.ids.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let ticks = self.ticks.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let excluded = self.excluded.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let lengths = [ids.map(<[u32]>::len), ticks.map(<[i64]>::len), excluded.map(<[bool]>::len)];
        let even = lengths.into_iter().flatten().all(|length| length == self.rows);
        require(
            even && self.columns.len() == width && self.rows < u32::MAX as usize,
            "the columns do not match",
        )?;
        let stamps = match (ticks, self.nanos) {
            (None, _) => Stamps::InOrder,
            (Some(ticks), None) => Stamps::Numbers(ticks),
            (Some(ticks), Some(nanos)) => Stamps::Times { ticks, nanos, zoned: self.zoned },
        };
        let columns =
            self.columns.iter().map(|array| array.as_ref().map(|array| column(array, self.rows)).transpose());
        Ok(Rows { len: self.rows, ids, stamps, columns: columns.collect::<PyResult<_>>()?, excluded })
    }
}

fn column<'a>(array: &'a Bound<'_, PyAny>, rows: usize) -> PyResult<Column<'a>> {
    if let Ok(array) = array.cast() {
        return strided(array, rows, Numbers::F64);
    }
    if let Ok(array) = array.cast() {
        return strided(array, rows, Numbers::F32);
    }
    if let Ok(array) = array.cast() {
        return strided(array, rows, Numbers::I64);
    }
    if let Ok(array) = array.cast() {
        return strided(array, rows, Numbers::I32);
    }
    if let Ok(array) = array.cast() {
        return strided(array, rows, Numbers::I16);
    }
    strided(array.cast()?, rows, Numbers::I8)
}

/// `numbers` is a variant of `Numbers`, so `T` is a float or an integer.
fn strided<'a, T: Element>(
    array: &'a Array<'_, T>,
    rows: usize,
    numbers: fn(&'a [T]) -> Numbers<'a>,
) -> PyResult<Column<'a>> {
    let bytes = if rows > 1 { array.strides()[0] } else { 0 };
    let usable = array.len() == rows
        && bytes >= 0
        && bytes % size_of::<T>() as isize == 0
        && array.data().is_aligned();
    require(usable, "a column must be an aligned array that runs forwards, with a value for each row")?;
    let stride = bytes as usize / size_of::<T>();
    if rows == 0 {
        return Ok(Column { numbers: numbers(&[]), stride });
    }
    // SAFETY:
    // - The slice runs from the array's first value to its last. NumPy keeps those, and so all between, in one
    //   allocation. The pointer is aligned and the stride is whole elements, as checked above.
    // - `array` holds a reference for `'a`, which keeps that allocation alive, and makes NumPy refuse to resize it.
    // - With a stride over 1, the slice also covers the gaps between the values: other columns of the block, or
    //   other fields of a record. Every bit pattern is a valid `T`, and `Column` never reads a gap, so it does not
    //   matter what they hold.
    // - Nothing in tercet writes to a table. The core reads the slice without the GIL, while signal handlers and
    //   other Python threads may run, so we rely on the caller not to change the table, or the block that holds
    //   it, during the call. NumPy's own functions that release the GIL ask the same. No callback of the user's
    //   runs, and the slice does not outlive the call, since the panel copies the values.
    let values = unsafe { std::slice::from_raw_parts(array.data(), (rows - 1) * stride + 1) };
    Ok(Column { numbers: numbers(values), stride })
}
