//! The memory allocator for Linux, which keeps requests for a large alignment away from glibc.
//!
//! Every object that is read from Git allocates a decompressor that is aligned to 64 bytes. Before
//! release 2.38, glibc's `posix_memalign` cannot reuse such a block once it is freed, so memory
//! grows for as long as repobs runs. Aligning inside a plain block avoids that.

#![expect(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout, System};

/// The alignment that `malloc` gives.
const PLAIN_ALIGNMENT: usize = 16;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// A wrapper of the system allocator that serves a large alignment from inside a padded `malloc`
/// block.
struct Allocator;

/// The layout of a `malloc` block with room for `layout` at its alignment, and before that for a
/// word that records the distance to the block's start.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size().checked_add(layout.align())?, PLAIN_ALIGNMENT).ok()
}

/// Allocates memory for `layout` through `allocate`. For a large alignment it allocates a padded
/// block, and returns an aligned address inside that block.
fn aligned(layout: Layout, allocate: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
    if layout.align() <= PLAIN_ALIGNMENT {
        return allocate(layout);
    }
    let Some(block) = padded(layout).map(allocate).filter(|block| !block.is_null()) else {
        return std::ptr::null_mut();
    };
    let distance = layout.align() - block.addr() % layout.align();
    // SAFETY: the distance is from 16 bytes to the size of the padding, so both the place and the
    // word before it are inside the block, and aligned.
    unsafe {
        let place = block.add(distance);
        place.cast::<usize>().sub(1).write(distance);
        place
    }
}

// SAFETY: each method passes the caller's guarantees on to `System`, and a padded block is freed
// with the address and the layout that it was made with.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned(layout, |layout| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        aligned(layout, |layout| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, place: *mut u8, layout: Layout) {
        if layout.align() <= PLAIN_ALIGNMENT {
            unsafe { System.dealloc(place, layout) }
        } else if let Some(padded) = padded(layout) {
            unsafe { System.dealloc(place.sub(place.cast::<usize>().sub(1).read()), padded) }
        }
    }

    unsafe fn realloc(&self, place: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if layout.align() <= PLAIN_ALIGNMENT {
                return System.realloc(place, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(place, size.min(layout.size()));
                self.dealloc(place, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Wide(usize);

    #[test]
    fn a_growing_block_keeps_its_alignment_and_its_content() {
        let mut values = Vec::new();
        for value in 0..1_000 {
            values.push(Wide(value));
            assert_eq!(values.as_ptr().addr() % 256, 0);
        }
        values.truncate(10);
        values.shrink_to_fit();
        assert_eq!(values, (0..10).map(Wide).collect::<Vec<_>>());
    }
}
