//! The variables by which `psql` and other clients of PostgreSQL are told where to connect.

use std::path::{Path, PathBuf};
use std::time::Duration;

use postgres::Config;
use postgres::config::SslMode;

use super::tls::{Trust, Verification};
use crate::base::diagnostic::Diagnostic;

const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
/// Ignoring one of these would connect elsewhere, or less safely than was asked.
const UNREAD: [&str; 5] = ["PGSERVICE", "PGHOSTADDR", "PGREQUIREAUTH", "PGSSLCRL", "PGREQUIRESSL"];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The file that a variable names, or else the usual one in the home folder if that is there.
fn file(name: &str, usual: &str) -> Option<PathBuf> {
    variable(name)
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(usual)).filter(|own| own.exists()))
}

fn wrong(name: &str, wanted: &str) -> Diagnostic {
    Diagnostic::error(format!("the environment variable {name} must be {wanted}"))
}

pub(super) fn read() -> Result<(Config, Trust), Diagnostic> {
    if let Some(name) = UNREAD.into_iter().find(|name| variable(name).is_some()) {
        let error =
            Diagnostic::error(format!("studyc does not read the environment variable {name}"));
        return Err(
            error.help("unset it, and use PGHOST, PGPORT, PGDATABASE, PGUSER and PGSSLMODE")
        );
    }
    let port = variable("PGPORT")
        .map_or(Ok(5432), |own| own.parse::<u16>())
        .map_err(|_| wrong("PGPORT", "the number of a port"))?;
    let socket = SOCKET_FOLDERS
        .into_iter()
        .find(|own| Path::new(&format!("{own}/.s.PGSQL.{port}")).exists());
    let host = variable("PGHOST").unwrap_or(socket.unwrap_or("localhost").to_owned());
    let user = ["PGUSER", "USER", "USERNAME"]
        .into_iter()
        .find_map(variable)
        .ok_or_else(|| wrong("PGUSER", "set"))?;
    let database = variable("PGDATABASE").unwrap_or(user.clone());
    let seconds = variable("PGCONNECT_TIMEOUT")
        .map_or(Ok(30), |own| own.parse())
        .map_err(|_| wrong("PGCONNECT_TIMEOUT", "a number of seconds"))?;

    let mut config = Config::new();
    config.host(&host).port(port).user(&user).dbname(&database).application_name("studyc");
    config.keepalives_idle(Duration::from_secs(60));
    if seconds > 0 {
        config.connect_timeout(Duration::from_secs(seconds));
    }
    variable("PGOPTIONS").into_iter().for_each(|own| _ = config.options(&own));
    let is_socket = host.starts_with('/');
    let stored = || {
        let text = std::fs::read_to_string(file("PGPASSFILE", ".pgpass")?).ok()?;
        stored_password(
            &text,
            [if is_socket { "localhost" } else { &host }, &port.to_string(), &database, &user],
        )
    };
    variable("PGPASSWORD").or_else(stored).into_iter().for_each(|own| _ = config.password(own));

    let is_local = is_socket
        || host == "localhost"
        || host.parse().is_ok_and(|own: std::net::IpAddr| own.is_loopback());
    let roots = file("PGSSLROOTCERT", ".postgresql/root.crt");
    let mode =
        variable("PGSSLMODE").unwrap_or(if is_local { "prefer" } else { "verify-full" }.to_owned());
    let (wish, verification) = match mode.as_str() {
        "disable" => (SslMode::Disable, Verification::None),
        "allow" | "prefer" => (SslMode::Prefer, Verification::None),
        "require" if roots.is_none() => (SslMode::Require, Verification::None),
        "require" | "verify-ca" => (SslMode::Require, Verification::Issuer),
        "verify-full" => (SslMode::Require, Verification::IssuerAndName),
        _ => return Err(wrong("PGSSLMODE", "disable, prefer, require, verify-ca or verify-full")),
    };
    config.ssl_mode(if is_socket { SslMode::Disable } else { wish });
    let client = file("PGSSLCERT", ".postgresql/postgresql.crt")
        .zip(file("PGSSLKEY", ".postgresql/postgresql.key"));
    Ok((
        config,
        Trust { verification, roots: roots.filter(|own| own != Path::new("system")), client },
    ))
}

/// Each line has a host, a port, a database, a user and a password, with `:` between and `\` to escape.
fn stored_password(text: &str, wanted: [&str; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut letters) = (vec![String::new()], line.chars());
        while let Some(letter) = letters.next() {
            match letter {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(letters.next()),
                _ => fields.last_mut()?.push(letter),
            }
        }
        let fits = fields.iter().zip(wanted).all(|(field, own)| field == "*" || field == own);
        fields.into_iter().nth(4).filter(|_| fits)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_of_a_password_file_that_fits_counts() {
        let text = "#db:*:*:*:no\ndb:5433:*:*:no\n*:*:registry:u\\:1:a\\:b\\\\\n*:*:*:*:other";
        assert_eq!(stored_password(text, ["db", "5432", "registry", "u:1"]).unwrap(), "a:b\\");
        assert_eq!(stored_password(text, ["db", "5432", "registry", "u"]).unwrap(), "other");
    }
}
