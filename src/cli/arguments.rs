//! The command line. The comments on these types are the text of `--help`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::base::diagnostic::Diagnostic;
use crate::report::ManuscriptFormat;
use crate::run::output::USUAL_OUT;
use crate::run::{Failure, Messages, Options};
use crate::simulate::MOST_PEOPLE;
use crate::sql::DialectRef;

const EXIT_STATUSES: &str = "\
Exit status:
  0  done
  1  the study or the data is at fault, or output cannot be written
  2  wrong usage
  3  a claim, an example or a verification failed";

/// A compiler for epidemiological studies.
///
/// A study is two files: NAME.study holds the science, and data.toml says where one site's data lies.
#[derive(Parser)]
#[command(name = "studyc", version, after_help = EXIT_STATUSES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Refuse work that needs more memory than this, such as 8G or 500M [default: all that is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<u64>,
}

fn dialect(name: String) -> Result<DialectRef, &'static str> {
    DialectRef::ALL.into_iter().find(|known| known.name() == name).ok_or("there is no such dialect")
}

fn manuscript_format(name: String) -> Result<ManuscriptFormat, &'static str> {
    let mut known = ManuscriptFormat::ALL.into_iter();
    known.find(|format| format.extension() == name).ok_or("there is no such format")
}

fn bytes(size: &str) -> Result<u64, &'static str> {
    let size = size.to_ascii_uppercase();
    let found = [('M', 20), ('G', 30), ('T', 40)].into_iter().find_map(|(letter, shift)| {
        let number: f64 =
            size.trim_end_matches(['I', 'B']).strip_suffix(letter)?.trim().parse().ok()?;
        (number > 0.0).then_some((number * (1_u64 << shift) as f64) as u64)
    });
    found.ok_or("give a number and M, G or T, as in 8G")
}

#[derive(Subcommand)]
pub(super) enum ImportSource {
    /// Write a cohort definition of OHDSI's ATLAS as a study that gives the same rows
    #[command(
        after_help = "Examples:\n  studyc import atlas diabetes.json --name diabetes --to diabetes.study\n  studyc import atlas definitions/ --to cohorts/"
    )]
    Atlas {
        /// The definition's JSON, or a folder of such files
        #[arg(value_name = "FILE")]
        path: PathBuf,
        /// The cohort's name; for a folder, what all names start with [default: after the file]
        #[arg(long)]
        name: Option<String>,
        /// The study to write; for a folder, the folder of studies [default: print it]
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Draft a data.toml for a folder of data, and write a first study that runs on it
    ///
    /// OMOP, MEDS, Synthea and FAERS are recognised. For other files, the draft marks its guesses.
    /// No file is overwritten, and no cell of the data is written.
    #[command(after_help = "Example:\n  studyc init export/\n  studyc run first_look.study")]
    Init {
        /// The folder, or zip archive, that holds the data
        #[arg(value_name = "FOLDER")]
        folder: PathBuf,
        /// Where data.toml and first_look.study go
        #[arg(long, value_name = "DIR", default_value = ".")]
        out: PathBuf,
    },
    /// Run studies and write their reports
    ///
    /// Each study gets a folder, named after its file, with report.html, report.md, results.json,
    /// tables/*.csv and figures/*.svg. An earlier report is replaced only once the new one is whole,
    /// and never by another study's or by one from made-up people.
    #[command(after_help = format!("Example:\n  studyc run bleeding.study --set washout=\"180 days\"\n\n{EXIT_STATUSES}"))]
    Run {
        #[command(flatten)]
        studies: Studies,
        /// Where the studies' folders go
        #[arg(long, value_name = "DIR", default_value = USUAL_OUT)]
        out: PathBuf,
        /// How many threads to use; results are the same for any number [default: one a core]
        #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
        threads: Option<u16>,
        /// Run on people made up from the study itself; no data is read, and no claim is checked
        #[arg(long)]
        dummy: bool,
        /// Withhold every effect on a real outcome, and show the design and its diagnostics
        #[arg(long)]
        blind: bool,
        #[command(flatten)]
        formats: Formats,
    },
    /// Find the errors in studies, without reading a row of data
    Check {
        #[command(flatten)]
        studies: Studies,
        /// How to print errors and warnings
        #[arg(long, value_enum, default_value_t = MessageFormat::Text)]
        format: MessageFormat,
    },
    /// Print what a study will load and compute, without reading a row of data
    Plan {
        #[command(flatten)]
        studies: Studies,
    },
    /// Print a study's extraction as an SQL script that runs alone
    ///
    /// It leaves a temporary table cohort_NAME for each cohort. Nothing is connected to.
    Sql {
        study: PathBuf,
        #[command(flatten)]
        changes: Changes,
        /// The engine that is to run it
        #[arg(long, value_parser = PossibleValuesParser::new(DialectRef::ALL.map(DialectRef::name)).try_map(dialect))]
        dialect: DialectRef,
    },
    /// Check each `example` of studies, without reading a row of data
    Test {
        #[command(flatten)]
        studies: Studies,
    },
    /// Rewrite study files in the one layout
    Fmt {
        /// One or more .study files
        #[arg(value_name = "STUDY", required = true)]
        paths: Vec<PathBuf>,
        /// Write nothing, and exit with 1 if a file would change
        #[arg(long)]
        check: bool,
    },
    /// Rerun studies, write nothing, and say what differs from their reports
    ///
    /// With --data for another site, it sets each published claim beside what is found there.
    Verify {
        #[command(flatten)]
        studies: Studies,
        /// Where the studies' folders are
        #[arg(long, value_name = "DIR", default_value = USUAL_OUT)]
        out: PathBuf,
    },
    /// Print what moved between two results, as Markdown for a pull request
    Diff {
        /// The earlier results.json, or its folder
        old: PathBuf,
        /// The later one
        new: PathBuf,
    },
    /// Pool the published results of one study at several sites, and write one report
    ///
    /// It reads only each site's results.json. A site is named after its folder, or by NAME=DIR.
    #[command(after_help = "Example:\n  studyc pool north/bleeding south/bleeding --out pooled")]
    Pool {
        /// Each site's report folder, or its results.json
        #[arg(value_name = "DIR", required = true, num_args = 2..)]
        sites: Vec<PathBuf>,
        /// The folder of the pooled report
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        formats: Formats,
    },
    /// Show one person's record, and why each criterion held; nothing is masked
    Explain {
        study: PathBuf,
        #[command(flatten)]
        changes: Changes,
        /// The person's id, as the data writes it
        #[arg(long, value_name = "ID", allow_hyphen_values = true)]
        person: String,
    },
    /// Write a row for each entry of a cohort, for R or Stata; nothing is masked
    Export {
        study: PathBuf,
        #[command(flatten)]
        changes: Changes,
        /// A cohort, an analysis that draws a sample, or one of pathways
        #[arg(long, value_name = "NAME", required_unless_present = "ohdsi")]
        cohort: Option<String>,
        /// Write OHDSI's cohort table of four columns; without --cohort, of all cohorts
        #[arg(long)]
        ohdsi: bool,
        /// A name that ends in .csv or .parquet, outside any report's folder
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
    },
    /// Turn another tool's definitions into studies
    #[command(subcommand)]
    Import(ImportSource),
    /// Print the settings and results of every method, or of one
    Methods {
        #[arg(value_parser = method_names())]
        method: Option<String>,
    },
    /// Serve an editor, on standard input and output
    Lsp {
        /// Some editors pass this; it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(studyc completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write made-up people as CSV files, with a data.toml for them
    #[command(
        after_help = "Example:\n  studyc simulate population.toml --out made_up --people 100000"
    )]
    Simulate(Simulate),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum MessageFormat {
    Text,
    /// One array on standard output
    Json,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Args)]
pub(super) struct Studies {
    /// One or more .study files; libraries among them are passed over
    #[arg(value_name = "STUDY", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    /// On any warning, write nothing and exit with 1
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Args)]
pub(super) struct Formats {
    /// Also write report.docx for Word, report.tex for LaTeX, or both, as in docx,tex
    #[arg(
        long = "format",
        value_name = "FORMATS",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(ManuscriptFormat::ALL.map(ManuscriptFormat::extension)).try_map(manuscript_format)
    )]
    pub manuscripts: Vec<ManuscriptFormat>,
}

#[derive(Args)]
pub(super) struct Changes {
    /// Use this data.toml in place of the one that the study names
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Give a `param` another value; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    overrides: Vec<(String, String)>,
}

#[derive(Args)]
pub(super) struct Simulate {
    /// The population's model, or a data.toml that names one
    #[arg(value_name = "POPULATION")]
    pub population: PathBuf,
    /// Where the files go
    #[arg(long, value_name = "DIR", default_value = "simulated")]
    pub out: PathBuf,
    /// How many people, in place of the model's number
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MOST_PEOPLE))]
    pub people: Option<u64>,
    /// The seed, in place of the model's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl Studies {
    pub fn options(&self) -> Options {
        self.changes.options()
    }

    /// Fails if there is a warning that has not been shown yet, and none is allowed.
    pub fn judge_warnings(&self, messages: &mut Messages) -> Result<(), Failure> {
        if !self.deny_warnings || messages.diagnostics.iter().all(Diagnostic::is_error) {
            return Ok(());
        }
        messages
            .accept(Err(Diagnostic::error("there are warnings, and `--deny-warnings` allows none")
                .help("mend what they point to, or accept them by leaving the option out")))
    }
}

impl Changes {
    pub fn options(&self) -> Options {
        Options { data: self.data.clone(), overrides: self.overrides.clone(), ..Options::default() }
    }
}

fn method_names() -> Vec<&'static str> {
    crate::methods::signatures().iter().map(|signature| signature.name).collect()
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("write it as NAME=VALUE, such as washout=\"180 days\"")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
