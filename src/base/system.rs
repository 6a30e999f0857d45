//! Calls into the C library that no safe crate offers. Most are an optimisation or a courtesy, so they
//! ignore failure, and do nothing on other systems than Linux.
#![allow(unsafe_code)]

/// Gives the calling thread real-time priority where the system grants it.
pub fn ask_for_real_time() {
    #[cfg(target_os = "linux")]
    // SAFETY: `sched_param` is plain data, and the call only reads it.
    unsafe {
        let mut parameters: libc::sched_param = std::mem::zeroed();
        // Not above the sound server's own thread, which asks for 5.
        parameters.sched_priority = 4;
        libc::sched_setscheduler(0, libc::SCHED_RR | libc::SCHED_RESET_ON_FORK, &parameters);
    }
}

/// Closes every inherited descriptor but the standard three. Call it before anything is opened.
pub fn close_inherited_files() {
    #[cfg(target_os = "linux")]
    // SAFETY: nothing in this process owns a descriptor above 2 yet.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
    }
}

/// Keeps memory flat over a long queue. Left alone, glibc gives each decoder thread an arena and
/// stops returning ring-sized blocks to the system once it has seen one freed.
pub fn keep_heap_small() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only sets allocator parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Returns the heap's free pages to the system. By itself, glibc returns only those at its end.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes a read of the terminal from a background job fail, instead of stopping the music.
pub fn survive_in_background() {
    // SAFETY: ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGTTIN, libc::SIG_IGN);
        libc::signal(libc::SIGTTOU, libc::SIG_IGN);
    }
}

/// Only the user may write to it. Whoever the umask allows may read it, as a server of another user must.
pub fn make_fifo(path: &std::path::Path) -> std::io::Result<()> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the call only reads the path.
    if unsafe { libc::mkfifo(path.as_ptr(), 0o644) } == 0 {
        Ok(())
    } else {
        Err(std::io::Error::last_os_error())
    }
}

/// Has a process group ended, by SIGIO, when the last writer of a pipe that it reads is closed. Unlike a
/// parent's death signal, that also reaches the children of a child.
pub fn end_group_on_close(reader: std::os::fd::BorrowedFd, group: u32) {
    #[cfg(target_os = "linux")]
    // SAFETY: the calls only set flags of a descriptor that is open.
    unsafe {
        let reader = std::os::fd::AsRawFd::as_raw_fd(&reader);
        libc::fcntl(reader, libc::F_SETOWN, -(group as libc::c_int));
        libc::fcntl(reader, libc::F_SETFL, libc::O_ASYNC);
    }
    let _ = (reader, group);
}

/// Has the command's process inherit a descriptor, which no other child does.
pub fn pass_on(command: &mut std::process::Command, descriptor: std::os::fd::OwnedFd) {
    let keep_open = move || Ok(rustix::io::fcntl_setfd(&descriptor, rustix::io::FdFlags::empty())?);
    // SAFETY: between the fork and the exec, it makes one system call and allocates nothing.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, keep_open) };
}

/// Whether the process was started with a signal ignored.
pub fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: with no new action given, the call only fills in `current`, which is plain data.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Stops libasound from printing its own diagnostics; the errors that it returns say enough.
pub fn silence_alsa() {
    #[cfg(target_os = "linux")]
    {
        use libc::{c_char, c_int};
        type Handler = extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char);
        unsafe extern "C" {
            fn snd_lib_error_set_handler(handler: Handler) -> c_int;
        }
        extern "C" fn ignore(_: *const c_char, _: c_int, _: *const c_char, _: c_int, _: *const c_char) {}
        // SAFETY: the handler reads none of its arguments, so the variadic ones do not matter.
        unsafe { snd_lib_error_set_handler(ignore) };
    }
}

/// Makes ALSA's `default` another name for a device, until `reset_alsa_default`. Returns
/// whether that was done.
pub fn set_alsa_default(name: &str) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(name) = std::ffi::CString::new(name) {
        use libc::{c_char, c_int};
        type Node = *mut libc::c_void;
        unsafe extern "C" {
            fn snd_config_update_ref(top: *mut Node) -> c_int;
            fn snd_config_unref(top: Node);
            fn snd_config_search(parent: Node, key: *const c_char, found: *mut Node) -> c_int;
            fn snd_config_delete(node: Node) -> c_int;
            fn snd_config_imake_string(made: *mut Node, key: *const c_char, text: *const c_char) -> c_int;
            fn snd_config_add(parent: Node, child: Node) -> c_int;
        }
        let [mut top, mut devices, mut old, mut new]: [Node; 4] = [std::ptr::null_mut(); 4];
        // SAFETY: each node is used only if the call that gives it succeeded, and while `top` is held.
        unsafe {
            if snd_config_update_ref(&mut top) < 0 {
                return false;
            }
            let has_devices = snd_config_search(top, c"pcm".as_ptr(), &mut devices) >= 0;
            if has_devices && snd_config_search(devices, c"default".as_ptr(), &mut old) >= 0 {
                snd_config_delete(old);
            }
            let is_set = has_devices
                && snd_config_imake_string(&mut new, c"default".as_ptr(), name.as_ptr()) >= 0
                && snd_config_add(devices, new) >= 0;
            snd_config_unref(top);
            return is_set;
        }
    }
    let _ = name;
    false
}

/// Has ALSA read its configuration again when it next needs it. Streams that are open play on.
pub fn reset_alsa_default() {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            fn snd_config_update_free_global() -> libc::c_int;
        }
        // SAFETY: the configuration is counted, so it lasts for as long as another thread holds it.
        unsafe { snd_config_update_free_global() };
    }
}
