//! Ends a run that is about to run out of memory, with an estimate of what it would need.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use indicatif::ProgressBar;

use super::terminal::show;
use crate::base::memory::{Usage, refusal, shown, usage};
use crate::base::scratch;
use crate::run::Messages;

/// Memory is filled at up to about this many bytes a millisecond, so the next look can wait.
const FASTEST_GROWTH: u64 = 16 << 20;

/// Watches until the result is dropped, which is before any report is written.
pub(super) fn start(bar: ProgressBar) -> Sender<()> {
    let (sender, receiver) = channel();
    // Without a watch the run is only less safe.
    _ = std::thread::Builder::new().spawn(move || {
        let mut stage = String::new();
        let mut at_start = 0;
        let mut pause = 5;
        while receiver.recv_timeout(Duration::from_millis(pause)) == Err(RecvTimeoutError::Timeout)
        {
            let Some(now @ Usage { used, limit }) = usage() else { return };
            if bar.message() != stage {
                stage = bar.message();
                at_start = used;
            }
            match (limit - limit / 20).checked_sub(used) {
                Some(room) => pause = (room / FASTEST_GROWTH).clamp(5, 200),
                None => give_up(&bar, now, at_start),
            }
        }
    });
    sender
}

fn give_up(bar: &ProgressBar, Usage { used, limit }: Usage, at_start: u64) -> ! {
    let done = bar.position() as f64 / bar.length().unwrap_or(0) as f64;
    let estimate = if (0.001..0.95).contains(&done) {
        let whole = at_start + (used.saturating_sub(at_start) as f64 / done) as u64;
        let percent = (100.0 * done).ceil();
        format!("{} or more, to judge by the first {percent}% of that", shown(whole.max(limit)))
    } else {
        format!("more than {}", shown(used))
    };
    let error = refusal(&bar.message().to_lowercase(), &estimate, limit);
    bar.finish_and_clear();
    show(&mut Messages { diagnostics: vec![error], ..Messages::default() });
    scratch::end(|| std::process::exit(1))
}
