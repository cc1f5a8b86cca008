//! The system's allocator, with small zeroed blocks taken from its quick path.
//!
//! glibc's `calloc` passes its thread cache by. A short series needs a hundred small blocks, and spent a tenth of its
//! time there.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;

/// Larger blocks may come as fresh pages, which are zero already.
const SMALL_BYTES: usize = 16 << 10;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every block comes from `System`, and goes back to it with the same layout.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps `System`'s contract, which is this one's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`, and a block that is not null holds `layout.size()` bytes.
        unsafe {
            if layout.size() > SMALL_BYTES {
                return System.alloc_zeroed(layout);
            }
            // Hidden from the compiler, which would turn the two steps back into `calloc`.
            let block = black_box(System.alloc(layout));
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }
}
