//! Runs the binary as users do, each test in a folder of its own.

mod against_r;
mod architecture;
mod bayes_net;
mod bias;
mod comorbidity;
mod data_errors;
mod data_forms;
mod diagnostics;
mod dice;
mod disclosure;
mod folder;
mod follow_up;
mod limits;
mod links;
mod made_up_site;
mod manual;
mod methods;
mod output;
mod patterns;
mod prediction;
mod report_files;
mod reports;
mod rules;
mod signals;
mod simulation;
mod trees;
