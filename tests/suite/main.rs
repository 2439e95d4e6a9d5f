//! Runs the binary as users do, each test in a folder of its own.

mod folder;
