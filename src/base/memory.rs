//! How much memory a run has and may take, so that it can refuse work before the system kills it.

use std::sync::OnceLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::diagnostic::Diagnostic;

/// Smaller claims are not worth a look at the system.
const LEAST_CLAIM: usize = 16 << 20;
const LEAST_RELEASE: usize = 256 << 20;
/// Of a limit on address space, this goes to stacks and code.
const RESERVED_ADDRESSES: u64 = 700 << 20;

static CHOSEN_LIMIT: OnceLock<u64> = OnceLock::new();

/// In bytes.
#[derive(Clone, Copy)]
pub struct Usage {
    pub used: u64,
    pub limit: u64,
}

pub fn limit_to(bytes: u64) {
    CHOSEN_LIMIT.get_or_init(|| bytes);
}

pub fn usage() -> Option<Usage> {
    let mut system = System::new().ok()?;
    let id = sysinfo::get_current_pid().ok()?;
    let memory_only = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory_only);
    system.refresh_memory();
    let process = system.process(id)?;
    let used = process.memory();
    // Other systems page out to disk for as long as there is any.
    let free = cfg!(target_os = "linux").then(|| system.available_memory() + system.free_swap());
    let in_container = process
        .cgroup_limits()
        .map(|group| group.total_memory.saturating_sub(group.rss) + group.free_swap);
    let offered = free.into_iter().chain(in_container).map(|room| used.saturating_add(room));
    let limit = offered.chain(within_address_space()).chain(CHOSEN_LIMIT.get().copied()).min()?;
    Some(Usage { used, limit })
}

/// In bytes, as `ulimit -v` sets it.
pub fn address_space() -> Option<u64> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
}

/// Growing columns reserve up to twice the addresses that they use.
fn within_address_space() -> Option<u64> {
    address_space().map(|bytes| (bytes.saturating_sub(RESERVED_ADDRESSES) / 2).max(bytes / 5))
}

/// Refuses work that needs at least so many more bytes, if they are not there.
pub fn claim(bytes: usize, work: &str) -> Result<(), Diagnostic> {
    match (bytes >= LEAST_CLAIM).then(usage).flatten() {
        Some(Usage { used, limit }) if used + bytes as u64 > limit => {
            Err(refusal(work, &format!("at least {}", shown(used + bytes as u64)), limit))
        }
        _ => Ok(()),
    }
}

/// Hands back to the system what was freed, if that may be so many bytes. The allocator would wait a
/// while, and by then the next stage has taken as much again.
pub fn release(bytes: usize) {
    if bytes >= LEAST_RELEASE {
        rayon::broadcast(|_| mimalloc::collect(true));
        mimalloc::collect(true);
    }
}

pub fn refusal(work: &str, estimate: &str, limit: u64) -> Diagnostic {
    Diagnostic::error(format!("there is not enough memory for {work}"))
        .note(format!("the run needs {estimate}, and can have {}", shown(limit)))
        .help("use fewer codes, a smaller cohort or a higher `min_people:`, or give it more memory")
}

pub fn shown(bytes: u64) -> String {
    match bytes >> 20 {
        mebibytes @ ..1024 => format!("{mebibytes} MiB"),
        mebibytes => format!("{:.1} GiB", mebibytes as f64 / 1024.0),
    }
}
