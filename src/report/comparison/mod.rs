//! Two results side by side: for a terminal, and for a pull request.

mod claims;
mod data;
pub mod differences;
mod estimates;
mod movement;
mod others;
pub mod refresh;
mod words;
