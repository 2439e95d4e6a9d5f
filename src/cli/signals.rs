//! Ctrl-C and its like remove the temporary folders, and then end the program as they otherwise would.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::base::scratch;

pub(super) fn clean_up_on_signals() -> std::io::Result<()> {
    let ignored = ignored_signals();
    let heeded = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| ignored & bit(*signal) == 0);
    let mut signals = Signals::new(heeded)?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            _ = scratch::end(|| emulate_default_handler(signal));
        }
    })?;
    Ok(())
}

/// A handler would undo `nohup`. Only Linux tells what is ignored, so elsewhere a hang-up is left alone.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(bit(SIGHUP))
}

fn bit(signal: i32) -> u64 {
    1 << (signal - 1)
}
