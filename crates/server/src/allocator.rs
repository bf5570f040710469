//! Has the allocator give the memory of large replies back to the system.

/// Once glibc has freed a large block, it serves that size from the heap of each thread and keeps
/// the pages, so memory would grow with the number of cores. Fixed thresholds turn that off.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "only the C library can set its allocator")]
pub(crate) fn return_large_blocks() {
    // SAFETY: `mallopt` takes plain integers, and locks the allocator while it changes them.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 512 * 1024);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1024 * 1024);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn return_large_blocks() {}
