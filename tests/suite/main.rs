//! Runs the binary as users do, each test in a folder of its own.

mod architecture;
mod diagnostics;
mod folder;
mod limits;
mod manual;
mod reports;
mod simulation;
