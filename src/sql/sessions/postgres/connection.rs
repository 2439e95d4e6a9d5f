//! Tries the hosts, with and without TLS, in the order in which libpq would.

use std::net::{IpAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;

use postgres::config::{ChannelBinding, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config, Error, NoTls};

use super::hosts::{Host, hosts, password_file};
use super::settings::LibpqSettings;
use super::tls::{Connector, Mode, Tls, refusal_in};
use crate::base::diagnostic::Diagnostic;
use crate::sql::sessions::session::without_quoted;

/// The kind of session that `PGTARGETSESSIONATTRS` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

/// Each is sought among all hosts before the next is.
const TARGETS: [(&str, &[Target]); 6] = [
    ("any", &[Target::Any]),
    ("read-write", &[Target::ReadWrite]),
    ("read-only", &[Target::ReadOnly]),
    ("primary", &[Target::Primary]),
    ("standby", &[Target::Standby]),
    ("prefer-standby", &[Target::Standby, Target::Any]),
];

enum ConnectFailure {
    /// The next host is tried.
    Unavailable(String),
    /// No other host is tried.
    Refused(String),
}

struct Connection<'a> {
    settings: &'a LibpqSettings,
    tls: Tls<'a>,
    /// What all hosts share.
    config: Config,
    timeout: Option<Duration>,
    password_file: Result<String, &'static str>,
}

pub(super) fn connect() -> Result<Client, Diagnostic> {
    let settings = LibpqSettings::read()?;
    let hosts = hosts(&settings)?;
    refuse_unsupported(&settings, &hosts)?;
    let targets = settings.choice("PGTARGETSESSIONATTRS", &TARGETS)?.unwrap_or(&[Target::Any]);
    let connection = Connection {
        settings: &settings,
        tls: Tls::read(&settings)?,
        config: shared_config(&settings)?,
        timeout: timeout(&settings)?,
        password_file: password_file(&settings),
    };
    let mut reasons = Vec::new();
    'search: for target in targets {
        reasons.clear();
        for host in &hosts {
            match connection.to_host(host, *target) {
                Ok(client) => return Ok(client),
                Err(ConnectFailure::Unavailable(reason)) => reasons.push(reason),
                Err(ConnectFailure::Refused(reason)) => {
                    reasons.push(reason);
                    break 'search;
                }
            }
        }
    }
    Err(connection.diagnostic(&hosts, &reasons))
}

fn refuse_unsupported(settings: &LibpqSettings, hosts: &[Host]) -> Result<(), Diagnostic> {
    let encryption = [("disable", false), ("prefer", false), ("require", true)];
    if settings.choice("PGGSSENCMODE", &encryption)? == Some(true) {
        return Err(settings.unsupported("PGGSSENCMODE", "it has no GSSAPI encryption"));
    }
    if settings.get("PGREQUIREPEER").is_some() && hosts.iter().any(Host::is_socket) {
        return Err(settings.unsupported("PGREQUIREPEER", "it cannot tell who runs the server"));
    }
    let is_newer = [("3.0", false), ("3.2", true), ("latest", true)];
    if settings.choice("PGMINPROTOCOLVERSION", &is_newer)? == Some(true) {
        return Err(settings.unsupported("PGMINPROTOCOLVERSION", "it speaks only protocol 3.0"));
    }
    settings.choice("PGMAXPROTOCOLVERSION", &is_newer)?;
    // The written order is one of the random ones.
    settings.choice("PGLOADBALANCEHOSTS", &[("disable", ()), ("random", ())])?;
    Ok(())
}

fn shared_config(settings: &LibpqSettings) -> Result<Config, Diagnostic> {
    let user = settings.get("PGUSER").map(str::to_owned).or_else(|| whoami::username().ok());
    let user = user.ok_or_else(|| settings.wrong("PGUSER", "set"))?;
    let mut config = Config::new();
    config
        .user(&user)
        .dbname(settings.get("PGDATABASE").unwrap_or(&user))
        .application_name("studyc")
        .keepalives_idle(Duration::from_secs(60))
        .channel_binding(channel_binding(settings)?);
    if let Some(options) = settings.get("PGOPTIONS") {
        config.options(options);
    }
    Ok(config)
}

/// The driver can insist on a method of authentication only through channel binding, which needs SCRAM.
fn channel_binding(settings: &LibpqSettings) -> Result<ChannelBinding, Diagnostic> {
    let choices = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    let binding = settings.choice("PGCHANNELBINDING", &choices)?.unwrap_or(ChannelBinding::Prefer);
    match settings.get("PGREQUIREAUTH") {
        None => Ok(binding),
        Some("scram-sha-256") if binding != ChannelBinding::Disable => Ok(ChannelBinding::Require),
        Some(_) => Err(settings.unsupported(
            "PGREQUIREAUTH",
            "it can insist only on `scram-sha-256`, with channel binding",
        )),
    }
}

fn timeout(settings: &LibpqSettings) -> Result<Option<Duration>, Diagnostic> {
    let seconds: i32 = (settings.get("PGCONNECT_TIMEOUT").unwrap_or("30").trim().parse())
        .map_err(|_| settings.wrong("PGCONNECT_TIMEOUT", "a number of seconds"))?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs().into())))
}

impl Connection<'_> {
    fn to_host(&self, host: &Host, target: Target) -> Result<Client, ConnectFailure> {
        let mut config = self.config.clone();
        config.host(&host.name_or_address()).port(host.port);
        if let Some(password) = self.password(host) {
            config.password(password);
        }
        let client = match host.is_socket() {
            true => self.attempt(config, None)?,
            false => self.over_tcp(host, &config)?,
        };
        of_kind(client, target)
    }

    fn password(&self, host: &Host) -> Option<String> {
        self.settings.get("PGPASSWORD").map(str::to_owned).or_else(|| {
            let text = self.password_file.as_ref().ok()?;
            host.stored_password(text, self.config.get_dbname()?, self.config.get_user()?)
        })
    }

    fn over_tcp(&self, host: &Host, config: &Config) -> Result<Client, ConnectFailure> {
        let mut reason = String::new();
        for address in addresses(host)? {
            match self.to_address(host, config.clone().hostaddr(address)) {
                Err(ConnectFailure::Unavailable(latest)) => reason = latest,
                outcome => return outcome,
            }
        }
        Err(ConnectFailure::Unavailable(reason))
    }

    fn to_address(&self, host: &Host, config: &Config) -> Result<Client, ConnectFailure> {
        let uses_tls: &[bool] = match self.tls.mode(host) {
            Mode::Disable => &[false],
            Mode::Allow => &[false, true],
            Mode::Prefer => &[true, false],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[true],
        };
        let mut reasons = Vec::new();
        for uses_tls in uses_tls {
            let connector = uses_tls.then(|| self.tls.connector(host)).transpose();
            let connector = connector.map_err(ConnectFailure::Refused);
            match connector.and_then(|connector| self.attempt(config.clone(), connector)) {
                Err(ConnectFailure::Refused(reason)) => reasons.push(reason),
                outcome => return outcome,
            }
        }
        reasons.dedup();
        Err(ConnectFailure::Refused(reasons.join("; then ")))
    }

    /// On a thread, since the driver's own time limit ends before the server has answered.
    fn attempt(
        &self,
        mut config: Config,
        connector: Option<Connector>,
    ) -> Result<Client, ConnectFailure> {
        let certificate = connector.as_ref().and_then(|connector| connector.certificate.clone());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            _ = sender.send(match connector {
                Some(Connector { tls, negotiation, .. }) => {
                    config.ssl_mode(SslMode::Require).ssl_negotiation(negotiation).connect(tls)
                }
                None => config.ssl_mode(SslMode::Disable).connect(NoTls),
            });
        });
        let client = receiver
            .recv_timeout(self.timeout.unwrap_or(Duration::MAX))
            .map_err(|_| {
                ConnectFailure::Unavailable("the server did not answer in time".to_owned())
            })?
            .map_err(failure)?;
        if self.tls.requires_certificate && !certificate.is_some_and(|sent| sent.was_asked_for()) {
            let setting = self.settings.title("PGSSLCERTMODE");
            return Err(ConnectFailure::Refused(format!(
                "no certificate was sent, as {setting} requires"
            )));
        }
        Ok(client)
    }

    /// Hosts go by their number, so that nothing says where the server is.
    fn diagnostic(&self, hosts: &[Host], reasons: &[String]) -> Diagnostic {
        let mut error = match hosts {
            [_] => Diagnostic::error(format!("cannot connect to PostgreSQL: {}", reasons.concat())),
            _ => Diagnostic::error("cannot connect to PostgreSQL at any of the hosts"),
        };
        for (reason, number) in reasons.iter().zip(1..).filter(|_| hosts.len() > 1) {
            error = error.note(format!("host {number}: {reason}"));
        }
        if self.tls.is_default() && !hosts.iter().all(Host::is_this_machine) {
            error = error
                .note("to any host but this one, TLS with a verified certificate is the default");
        }
        if let (Err(reason), None) = (&self.password_file, self.settings.get("PGPASSWORD")) {
            error = error.note(*reason);
        }
        let asks_for_binding = ["PGREQUIREAUTH", "PGCHANNELBINDING"]
            .into_iter()
            .find(|name| self.settings.get(name).is_some())
            .filter(|_| self.config.get_channel_binding() == ChannelBinding::Require);
        if let Some(name) = asks_for_binding {
            let setting = self.settings.title(name);
            error = error.note(format!("{setting} needs TLS and SCRAM with channel binding"));
        }
        error.help(
            "check PGHOST, PGPORT, PGDATABASE, PGUSER, PGPASSWORD, PGSSLMODE and PGSSLROOTCERT",
        )
    }
}

fn addresses(host: &Host) -> Result<Vec<IpAddr>, ConnectFailure> {
    if let Some(address) = host.address {
        return Ok(vec![address]);
    }
    let found = (host.name_or_address(), host.port).to_socket_addrs();
    let found = found.map_err(|error| ConnectFailure::Unavailable(error.to_string()))?;
    Ok(found.map(|socket| socket.ip()).collect())
}

pub(super) fn causes(error: &Error) -> String {
    let chain =
        std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    Vec::from_iter(chain.map(ToString::to_string)).join(": ")
}

fn failure(error: Error) -> ConnectFailure {
    let reason = match error.as_db_error() {
        Some(answer) => without_quoted(answer.message()),
        None => refusal_in(&error).unwrap_or_else(|| causes(&error)),
    };
    // The driver tells the kind of an error only in words.
    let is_unreachable = error.to_string() == "error connecting to server";
    match is_unreachable || error.code() == Some(&SqlState::CANNOT_CONNECT_NOW) {
        true => ConnectFailure::Unavailable(reason),
        false => ConnectFailure::Refused(reason),
    }
}

fn of_kind(mut client: Client, target: Target) -> Result<Client, ConnectFailure> {
    let test = match target {
        Target::Any => return Ok(client),
        Target::ReadWrite => "current_setting('transaction_read_only') = 'off'",
        Target::ReadOnly => "current_setting('transaction_read_only') = 'on'",
        Target::Primary => "NOT pg_is_in_recovery()",
        Target::Standby => "pg_is_in_recovery()",
    };
    match client.query_one(&format!("SELECT {test}"), &[]).is_ok_and(|row| row.get(0)) {
        true => Ok(client),
        false => Err(ConnectFailure::Unavailable(
            "the server is not of the kind that PGTARGETSESSIONATTRS asks for".to_owned(),
        )),
    }
}
