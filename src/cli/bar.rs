//! The progress bar.

use std::sync::mpsc::Sender;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::progress::Progress;

/// Shows only on a terminal, and is wiped when dropped. Memory is watched while there is one.
pub(super) struct ProgressDisplay {
    shown: ProgressBar,
    _watch: Sender<()>,
}

impl ProgressDisplay {
    pub fn new() -> ProgressDisplay {
        let bar = ProgressBar::no_length();
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        ProgressDisplay { _watch: super::watch::start(bar.clone()), shown: bar }
    }
}

impl Progress for ProgressDisplay {
    fn begin(&self, stage: &str, total: Option<u64>) {
        let template = if total.is_some() {
            "{spinner} {msg:17} [{bar:32}] {percent:>3}% {prefix}"
        } else {
            "{spinner} {msg}"
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.shown.set_style(style.progress_chars("=> "));
        }
        self.shown.set_position(0);
        self.shown.set_length(total.unwrap_or(0));
        self.shown.set_message(stage.to_owned());
    }

    fn advance(&self, units: u64) {
        self.shown.inc(units);
    }

    fn detail(&self, text: String) {
        self.shown.set_prefix(text);
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.shown.finish_and_clear();
    }
}
