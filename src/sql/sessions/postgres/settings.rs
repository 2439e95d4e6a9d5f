//! libpq's settings, from the environment and from the service that `PGSERVICE` names.

use std::collections::BTreeMap;
use std::env::VarError;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;

/// Each setting's keyword in a service file, and its environment variable.
const VARIABLES: [(&str, &str); 29] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("requiressl", "PGREQUIRESSL"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslsni", "PGSSLSNI"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
];
/// These restrict no connection.
const IGNORED_KEYWORDS: [&str; 13] = [
    "application_name",
    "fallback_application_name",
    "client_encoding",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_count",
    "tcp_user_timeout",
    "sslcompression",
    "sslpassword",
    "krbsrvname",
    "gsslib",
    "gssdelegation",
];
const DEBIAN_SYSTEM_FOLDER: &str = "/etc/postgresql-common";

/// By the name of the environment variable.
type SettingValues = BTreeMap<&'static str, String>;

pub(super) struct LibpqSettings {
    service: SettingValues,
    environment: SettingValues,
}

impl LibpqSettings {
    pub fn read() -> Result<LibpqSettings, Diagnostic> {
        let mut environment = SettingValues::new();
        for (_, name) in VARIABLES {
            environment.extend(variable(name)?.map(|value| (name, value)));
        }
        let service = variable("PGSERVICE")?.map(|name| service(&name)).transpose()?;
        Ok(LibpqSettings { service: service.unwrap_or_default(), environment })
    }

    fn written(&self, name: &str) -> Option<&str> {
        self.service.get(name).or(self.environment.get(name)).map(String::as_str)
    }

    /// An empty value is none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.written(name).filter(|value| !value.is_empty())
    }

    pub fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }

    /// As in libpq, an empty value is a wrong one.
    pub fn choice<T: Copy>(
        &self,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Diagnostic> {
        let Some(value) = self.written(name) else { return Ok(None) };
        match choices.iter().find(|(word, _)| *word == value) {
            Some((_, choice)) => Ok(Some(*choice)),
            None => {
                let words = Vec::from_iter(choices.iter().map(|(word, _)| *word));
                Err(self.wrong(name, &format!("one of {}", words.join(", "))))
            }
        }
    }

    /// The file that a setting names, or else the usual one in the home folder if that is there.
    pub fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).or_else(|| in_home(usual))
    }

    /// What a message calls a setting.
    pub fn title(&self, name: &str) -> String {
        match VARIABLES.iter().find(|(_, variable)| *variable == name) {
            Some((keyword, _)) if self.service.contains_key(name) => {
                format!("`{keyword}` in the service file")
            }
            _ => name.to_owned(),
        }
    }

    pub fn wrong(&self, name: &str, wanted: &str) -> Diagnostic {
        Diagnostic::error(format!("{} must be {wanted}", self.title(name)))
    }

    pub fn unsupported(&self, name: &str, reason: &str) -> Diagnostic {
        Diagnostic::error(format!("studyc cannot honour {}, since {reason}", self.title(name)))
            .help("change it if your site allows that, or run the script of `studyc sql` in psql")
    }
}

fn variable(name: &str) -> Result<Option<String>, Diagnostic> {
    match std::env::var(name) {
        Err(VarError::NotUnicode(_)) => Err(Diagnostic::error(format!("{name} must be UTF-8"))),
        value => Ok(value.ok()),
    }
}

pub(super) fn in_home(file: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(file)).filter(|path| path.exists())
}

/// Whether a file of secrets lacks all these permissions.
pub(super) fn is_private(path: &Path, forbidden: u32, forbidden_if_root_owns: u32) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let forbidden = if metadata.uid() == 0 { forbidden_if_root_owns } else { forbidden };
        if metadata.mode() & forbidden != 0 {
            return false;
        }
    }
    metadata.is_file()
}

/// From the user's file, or else from the system's.
fn service(name: &str) -> Result<SettingValues, Diagnostic> {
    let users = variable("PGSERVICEFILE")?.map(PathBuf::from);
    let users = users.or_else(|| in_home(".pg_service.conf"));
    let folder = variable("PGSYSCONFDIR")?.unwrap_or(DEBIAN_SYSTEM_FOLDER.to_owned());
    let systems = Some(Path::new(&folder).join("pg_service.conf")).filter(|path| path.exists());
    for path in users.into_iter().chain(systems) {
        let file = path.display().to_string();
        let text = std::fs::read_to_string(&path).map_err(|error| {
            Diagnostic::error(format!("cannot read the service file: {error}")).in_file(&file, None)
        })?;
        let found = section(&text, name).map_err(|line| {
            Diagnostic::error("this line of the service file is no setting that studyc knows")
                .in_file(&file, Some(line))
                .help("write `keyword=value`, with one of libpq's keywords and no space before `=`")
        })?;
        if let Some(values) = found {
            return Ok(values);
        }
    }
    Err(Diagnostic::error("no service file defines the service that PGSERVICE names")
        .help("define it in ~/.pg_service.conf, or set PGSERVICEFILE or PGSYSCONFDIR"))
}

/// The first value of each keyword counts. An error is the number of a line.
fn section(text: &str, name: &str) -> Result<Option<SettingValues>, u64> {
    let heading = format!("[{name}]");
    let mut lines = text.lines().map(str::trim).zip(1..);
    if !lines.any(|(line, _)| line.starts_with(&heading)) {
        return Ok(None);
    }
    let mut values = SettingValues::new();
    for (line, number) in lines.take_while(|(line, _)| !line.starts_with('[')) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (keyword, value) = line.split_once('=').ok_or(number)?;
        match VARIABLES.iter().find(|(known, _)| *known == keyword) {
            Some((_, name)) => _ = values.entry(name).or_insert(value.to_owned()),
            None if IGNORED_KEYWORDS.contains(&keyword) => {}
            None => return Err(number),
        }
    }
    Ok(Some(values))
}
