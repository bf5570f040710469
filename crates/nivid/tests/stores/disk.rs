//! A file store that cannot be written to. Each test has a process of its own.

#![allow(unsafe_code, reason = "std cannot change users, limits or mounts")]

use std::os::unix::fs::{PermissionsExt, chown};

use nivid::ErrorKind::StoreUnavailable;

use crate::support::child::isolated;
use crate::support::{assert_rising, eventually, ms, refused};
use crate::*;

const NOBODY: u32 = 65_534;

/// Blocks writes before a start, and then under a holder.
fn survives(directory: &Path, remedy: &str, set_blocked: impl Fn(bool)) {
    let mut issued = vec![run_once(pinned(), directory).unwrap()];
    let records = files(directory, "record");
    set_blocked(true);
    refused(
        run_once(pinned(), directory),
        StoreUnavailable,
        &[remedy, directory.to_str().unwrap()],
    );
    assert_eq!(files(directory, "record"), records);
    assert_eq!(files(directory, "draft").len(), 0);

    set_blocked(false);
    let settings = pinned().lease(ms(100)).timeout(ms(1_500));
    let ids = settings.open(FileStore::open(directory).unwrap()).unwrap();
    eventually("the range ends", || {
        // Again and again, as a renewal that was under way may free a block.
        set_blocked(true);
        ids.try_next()
            .map(|id| issued.push(id))
            .is_err_and(|error| error.message().contains(remedy))
    });
    refused(ids.next_id(), StoreUnavailable, &[remedy]);
    set_blocked(false);
    eventually("it recovers", || {
        ids.try_next().map(|id| issued.push(id)).is_ok()
    });
    ids.close().unwrap();
    issued.push(run_once(pinned(), directory).unwrap());
    assert_rising(&issued);
}

fn become_an_ordinary_user(directory: &Path) {
    // SAFETY: it takes no arguments.
    if unsafe { libc::geteuid() } == 0 {
        // Permissions do not bind root.
        chown(directory, Some(NOBODY), None).unwrap();
        // SAFETY: it takes no pointers.
        assert_eq!(unsafe { libc::setuid(NOBODY) }, 0);
    }
}

#[test]
fn files_that_another_user_left_are_no_obstacle() {
    isolated(|directory| {
        let first = run_once(pinned(), directory).unwrap();
        for path in files(directory, "lock")
            .keys()
            .chain(files(directory, "record").keys())
        {
            fs::set_permissions(path, fs::Permissions::from_mode(0o444)).unwrap();
        }
        become_an_ordinary_user(directory);
        assert!(run_once(pinned(), directory).unwrap() > first);
    });
}

#[test]
fn a_read_only_directory_stops_issuing_and_loses_nothing() {
    isolated(|directory| {
        become_an_ordinary_user(directory);
        survives(directory, "writable", |blocked| {
            let mode = if blocked { 0o555 } else { 0o755 };
            fs::set_permissions(directory, fs::Permissions::from_mode(mode)).unwrap();
        });
    });
}

/// Cuts every write short, in the middle of a record.
fn limit_file_size(limited: bool) {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` outlives the calls, and ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit), 0);
        limit.rlim_cur = if limited { 40 } else { limit.rlim_max };
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

#[test]
fn a_write_that_is_cut_short_stops_issuing_and_loses_nothing() {
    isolated(|directory| survives(directory, "disk space", limit_file_size));
}

/// Mounts 64 KiB that only this thread and its descendants see. It takes privileges.
#[cfg(target_os = "linux")]
fn mount_small_disk(directory: &Path) -> bool {
    use std::os::unix::ffi::OsStrExt;
    use std::ptr::null;

    let target = std::ffi::CString::new(directory.as_os_str().as_bytes()).unwrap();
    let (tmpfs, size) = (c"tmpfs".as_ptr(), c"size=64k".as_ptr());
    // SAFETY: each pointer is null or a C string that outlives the call.
    unsafe {
        libc::unshare(libc::CLONE_NEWNS) == 0
            && libc::mount(
                null(),
                c"/".as_ptr(),
                null(),
                libc::MS_REC | libc::MS_PRIVATE,
                null(),
            ) == 0
            && libc::mount(tmpfs, target.as_ptr(), tmpfs, 0, size.cast()) == 0
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_issuing_and_loses_nothing() {
    use std::io::Write;

    isolated(|directory| {
        if !mount_small_disk(directory) {
            return survives(directory, "disk space", limit_file_size);
        }
        let filler = directory.join("filler");
        survives(directory, "No space left on device", |full| {
            if !full {
                return fs::remove_file(&filler).unwrap();
            }
            let mut file = fs::File::options()
                .create(true)
                .append(true)
                .open(&filler)
                .unwrap();
            file.write_all(&vec![0; 1 << 20]).unwrap_err();
        });
    });
}
