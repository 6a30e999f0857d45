//! Makes one fill cheap that would otherwise be half the cost of playing.
//!
//! The `pulseaudio` crate, under cpal, zeroes 1 MiB before each read of its socket, about seven times
//! for each buffer, and then reads a few bytes. `packaging/build.rs` has the linker send this binary's
//! calls of `memset` here, where a fill of just that kind gives the pages back to the kernel instead.
//! They read as zeros all the same. Delete both parts once `Reactor::recv` no longer does that.
#![allow(unsafe_code)]

use libc::{c_int, c_void};

const READ_BUFFER: usize = 1 << 20;

unsafe extern "C" {
    fn __real_memset(start: *mut c_void, byte: c_int, length: usize) -> *mut c_void;
}

/// # Safety
/// As for `memset`. A range of 1 MiB must also be private and anonymous, as the heap and the stacks
/// are. That holds while no crate in the binary maps a file; shared libraries keep their own `memset`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_memset(start: *mut c_void, byte: c_int, length: usize) -> *mut c_void {
    // SAFETY: both write only to the range that the caller gave.
    unsafe {
        match (byte, length) {
            (0, READ_BUFFER) => zero_by_dropping_pages(start, length),
            _ => __real_memset(start, byte, length),
        }
    }
}

/// Kept out of line, so that every other fill pays only for a comparison.
#[inline(never)]
unsafe fn zero_by_dropping_pages(start: *mut c_void, length: usize) -> *mut c_void {
    // SAFETY: only whole pages inside the range are dropped, and the parts around them are written.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let head = start.addr().next_multiple_of(page) - start.addr();
        let whole = (length - head) / page * page;
        // The kernel refuses if the memory is locked.
        if libc::madvise(start.byte_add(head), whole, libc::MADV_DONTNEED) != 0 {
            return __real_memset(start, 0, length);
        }
        __real_memset(start.byte_add(head + whole), 0, length - head - whole);
        __real_memset(start, 0, head)
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn a_fill_changes_its_range_and_nothing_around_it() {
        for start in [0, 1, 16, 4079, 4080, 4081, 4096] {
            for (byte, length) in [(0, READ_BUFFER), (9, READ_BUFFER), (0, READ_BUFFER - 1), (0, 0)] {
                let mut memory = vec![7u8; READ_BUFFER + 16_384];
                let range = start..start + length;
                black_box(&mut memory[range.clone()]).fill(black_box(byte));
                let expected = |at| if range.contains(&at) { byte } else { 7 };
                let wrong = (0..memory.len()).find(|&at| memory[at] != expected(at));
                assert_eq!(wrong, None, "{length} bytes of {byte} from {start}");
            }
        }
    }

    #[test]
    fn the_read_buffer_is_zeroed_without_being_written() {
        let mut memory = vec![7u8; READ_BUFFER];
        black_box(&mut memory[..]).fill(0);
        let middle = memory.as_mut_ptr().map_addr(|start| start.next_multiple_of(READ_BUFFER / 2));
        let mut resident = 1u8;
        // SAFETY: it asks about one page, for which the answer is one byte.
        assert_eq!(unsafe { libc::mincore(middle.cast(), 1, &mut resident) }, 0);
        assert_eq!(resident & 1, 0);
    }
}
