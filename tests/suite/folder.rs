//! A temporary folder to run `studyc` in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

/// How a command ended.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `STUDYC` can name an installed build.
pub fn program() -> std::ffi::OsString {
    std::env::var_os("STUDYC").unwrap_or(env!("CARGO_BIN_EXE_studyc").into())
}

impl Folder {
    /// Takes pairs of a name and a text.
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().expect("a folder is made"));
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("it is in a folder")).expect("it is made");
        std::fs::write(path, bytes).expect("the file is written");
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Fails the test if the program crashes.
    pub fn studyc(&self, arguments: &[&str]) -> Ran {
        let mut command = Command::new(program());
        command.args(arguments).current_dir(self.0.path()).env("NO_COLOR", "1");
        let output = command.output().expect("studyc starts");
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("it prints UTF-8");
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        let status = output.status.code().unwrap_or(-1);
        assert!((0..=3).contains(&status) && !stderr.contains("panicked"), "it crashed:\n{stderr}");
        Ran { status, stdout, stderr }
    }

    /// Runs these declarations as `s.study`, on `data.toml`, into `reports/s`.
    pub fn run(&self, declarations: &str) -> Ran {
        self.write("s.study", format!("study \"S\" {{ data: \"data.toml\" }}\n{declarations}\n"));
        self.studyc(&["run", "s.study"])
    }

    /// The `results` of a run that must succeed, its claims included.
    #[track_caller]
    pub fn results(&self, declarations: &str) -> Value {
        self.run(declarations).exits(0);
        let mut all: Value =
            serde_json::from_str(&self.read("reports/s/results.json")).expect("it is JSON");
        all["results"].take()
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(words), "`{words}` is not in:\n{said}");
        self
    }
}
