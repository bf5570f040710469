//! Notices `fork`, so that a child never uses state that it copied from its parent.

use std::ffi::CStr;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use once_cell::race::OnceBox;

use crate::{Error, ErrorKind, Result};

/// How many forks lie between the first process and this one.
static FORKS: AtomicU64 = AtomicU64::new(0);

#[cfg(unix)]
#[allow(unsafe_code, reason = "std has no way to learn of a fork")]
fn watch_forks() {
    use std::sync::atomic::AtomicBool;

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    // Not a `Once`, which a fork could copy while it is locked. Registering twice is harmless.
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.load(Ordering::Acquire) {
        // SAFETY: the handler only adds to an atomic, which is allowed in a forked child.
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        // Its only failure is lack of memory, and going on could repeat IDs.
        assert_eq!(status, 0, "out of memory for a fork handler");
        WATCHING.store(true, Ordering::Release);
    }
}

#[cfg(not(unix))]
fn watch_forks() {}

/// Starts a detached thread, also in a forked child.
///
/// A thread of `std` takes a process-wide lock as it starts and ends. A fork at that moment copies
/// the lock held, and then no such thread ever starts in the child.
#[cfg(unix)]
#[allow(unsafe_code, reason = "std's threads can hang after a fork")]
pub(crate) fn spawn_thread<F>(name: &'static CStr, work: F) -> io::Result<()>
where
    F: FnOnce() + Send + 'static,
{
    use std::ffi::c_void;
    use std::mem::MaybeUninit;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    /// As `std` gives; musl's default is far smaller.
    const STACK_BYTES: usize = 2 << 20;

    extern "C" fn start<F: FnOnce()>(boxed: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box made below, which now belongs to this thread alone.
        let (_name, work) = *unsafe { Box::from_raw(boxed.cast::<(&CStr, F)>()) };
        #[cfg(target_os = "linux")]
        // SAFETY: the name is a static C string.
        let _ = unsafe { libc::pthread_setname_np(libc::pthread_self(), _name.as_ptr()) };
        let _ = catch_unwind(AssertUnwindSafe(work));
        std::ptr::null_mut()
    }

    let boxed = Box::into_raw(Box::new((name, work)));
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are used only between their initialisation and their destruction.
    // The box is `Send` and `'static`, and is freed here only if no thread has received it.
    unsafe {
        let mut status = libc::pthread_attr_init(attributes);
        if status == 0 {
            libc::pthread_attr_setstacksize(attributes, STACK_BYTES);
            libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED);
            status =
                libc::pthread_create(thread.as_mut_ptr(), attributes, start::<F>, boxed.cast());
            libc::pthread_attr_destroy(attributes);
        }
        if status != 0 {
            drop(Box::from_raw(boxed));
            return Err(io::Error::from_raw_os_error(status));
        }
    }
    Ok(())
}

#[cfg(not(unix))]
pub(crate) fn spawn_thread<F>(name: &'static CStr, work: F) -> io::Result<()>
where
    F: FnOnce() + Send + 'static,
{
    let thread = std::thread::Builder::new().name(name.to_string_lossy().into_owned());
    thread.spawn(work).map(drop)
}

/// Remembers the process that made it.
///
/// A [`Store`](crate::Store) whose connections or memory do not survive `fork` keeps one, and
/// calls [`check`](Self::check) before it touches them.
#[derive(Clone, Copy, Debug)]
pub struct ForkGuard {
    forks: u64,
}

impl ForkGuard {
    /// A guard for the calling process.
    pub fn new() -> Self {
        watch_forks();
        Self {
            forks: FORKS.load(Ordering::Relaxed),
        }
    }

    /// Whether the caller is a descendant of the process that made the guard.
    #[inline]
    pub fn forked(self) -> bool {
        self.forks != FORKS.load(Ordering::Relaxed)
    }

    /// Gives [`ErrorKind::Forked`] in a descendant; `what` names the thing to open again.
    pub fn check(self, what: &str) -> Result<()> {
        if !self.forked() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Forked,
            format!("{what} was opened before this process forked; open it again in the child"),
        ))
    }
}

impl Default for ForkGuard {
    fn default() -> Self {
        Self::new()
    }
}

/// A value for each process. A child makes its own, and never uses or drops an ancestor's,
/// whose locks may belong to threads that it does not have.
pub(crate) struct PerProcess<T> {
    owner: ForkGuard,
    /// `None` only while being dropped.
    value: Option<T>,
    descendant: OnceBox<PerProcess<T>>,
}

impl<T> PerProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            owner: ForkGuard::new(),
            value: Some(value),
            descendant: OnceBox::new(),
        }
    }

    /// This process's value, if it has made one.
    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        let mut link = self;
        while link.owner.forked() {
            link = link.descendant.get()?;
        }
        link.value.as_ref()
    }

    /// This process's value. Threads that race may each call `make`; one result is kept.
    pub(crate) fn get_or_make(&self, make: impl Fn() -> T) -> &T {
        let mut link = self;
        loop {
            match &link.value {
                Some(value) if !link.owner.forked() => return value,
                _ => link = link.descendant.get_or_init(|| Box::new(Self::new(make()))),
            }
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.owner.forked() {
            std::mem::forget(self.value.take());
        }
    }
}
