//! Cache-aligned scratch memory that is reused between models and between calls.
//!
//! Fresh pages cost more than the arithmetic done on them, and the system allocator hands large
//! blocks straight back to the kernel.

use bytemuck::{Pod, Zeroable};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

/// Single-precision values in a cache line.
pub const LANES: usize = 16;
/// Smaller blocks stay with their thread, up to so many of each size.
const SHARED_LINES: usize = 512;
const SMALL_SIZES: usize = SHARED_LINES.ilog2() as usize + 1;
const MOST_SMALL: usize = 96;
const MOST_KEPT_LINES: usize = (48 << 20) / size_of::<Line>();

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

/// Only ever `try_lock`ed: a forked child may inherit it locked.
static SPARE: Mutex<Vec<Vec<Line>>> = Mutex::new(Vec::new());

thread_local! {
    /// Small blocks, by the logarithm of their size.
    static SMALL: RefCell<[Vec<Vec<Line>>; SMALL_SIZES]> = RefCell::default();
}

#[derive(Debug)]
pub struct Buffer<T> {
    lines: Vec<Line>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Holds whatever its last user left, so write before reading.
    pub fn new(len: usize) -> Self {
        let needed = (len * size_of::<T>()).div_ceil(size_of::<Line>());
        let lines = if needed <= SHARED_LINES {
            let size = needed.next_power_of_two();
            let spare = SMALL.with_borrow_mut(|small| small[size.ilog2() as usize].pop());
            spare.unwrap_or_else(|| vec![Line::zeroed(); size])
        } else {
            // Rounded up, so that the next call's slightly longer history still fits.
            let size = needed.next_multiple_of(needed.next_power_of_two() / 16);
            take_spare(needed).unwrap_or_else(|| vec![Line::zeroed(); size])
        };
        Self { lines, len, element: PhantomData }
    }

    pub fn zeroed(len: usize) -> Self {
        let mut buffer = Self::new(len);
        buffer.fill(T::zeroed());
        buffer
    }
}

fn take_spare(needed: usize) -> Option<Vec<Line>> {
    let mut spare = SPARE.try_lock().ok()?;
    let index = spare.iter().rposition(|lines| (needed..needed * 3 / 2).contains(&lines.len()))?;
    Some(spare.remove(index))
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.lines.len() <= SHARED_LINES {
            let lines = std::mem::take(&mut self.lines);
            // This fails only while the thread ends.
            let _ = SMALL.try_with(|small| {
                let blocks = &mut small.borrow_mut()[lines.len().ilog2() as usize];
                if blocks.len() < MOST_SMALL {
                    blocks.push(lines);
                }
            });
        } else if self.lines.len() < MOST_KEPT_LINES
            && let Ok(mut spare) = SPARE.try_lock()
        {
            spare.push(std::mem::take(&mut self.lines));
            let mut kept: usize = spare.iter().map(Vec::len).sum();
            while kept > MOST_KEPT_LINES {
                kept -= spare.remove(0).len();
            }
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}
