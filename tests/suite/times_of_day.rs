//! Records that have a time of day.
