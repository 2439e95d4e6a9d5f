//! Runs the binary as users do, each test in a folder of its own.

mod data_errors;
mod data_forms;
mod disclosure;
mod folder;
mod made_up_site;
mod methods;
mod output;
mod report_files;
