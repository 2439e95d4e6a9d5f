//! The servers to try, and the password that a password file holds for each.

use std::net::IpAddr;
use std::path::Path;

use super::settings::{LibpqSettings, is_private};
use crate::base::diagnostic::Diagnostic;

/// Each build of libpq has one of these as its default.
const SOCKET_FOLDERS: [&str; 3] = ["/var/run/postgresql", "/run/postgresql", "/tmp"];

pub(super) struct Host {
    /// A host's name or a socket's folder. Only a host with an address may lack it.
    pub name: Option<String>,
    pub address: Option<IpAddr>,
    pub port: u16,
}

pub(super) fn hosts(settings: &LibpqSettings) -> Result<Vec<Host>, Diagnostic> {
    let names = settings.list("PGHOST");
    let addresses = settings.list("PGHOSTADDR");
    let ports = settings.list("PGPORT");
    let count = names.len().max(addresses.len()).max(1);
    if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
        return Err(settings.wrong("PGHOSTADDR", "one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(settings.wrong("PGPORT", "one port, or one for each host"));
    }
    let mut hosts = Vec::new();
    for at in 0..count {
        let port = entry(&ports, if ports.len() == 1 { 0 } else { at })
            .map_or(Some(5432), |port| port.trim().parse().ok().filter(|port| *port > 0))
            .ok_or_else(|| settings.wrong("PGPORT", "the number of a port"))?;
        let address = entry(&addresses, at)
            .map(str::parse)
            .transpose()
            .map_err(|_| settings.wrong("PGHOSTADDR", "an IP address"))?;
        let name = entry(&names, at).or_else(|| address.is_none().then(|| default_host(port)));
        if name.is_some_and(|name| name.starts_with('@')) {
            return Err(settings.unsupported("PGHOST", "it cannot use an abstract socket"));
        }
        hosts.push(Host { name: name.map(str::to_owned), address, port });
    }
    Ok(hosts)
}

fn entry<'a>(list: &[&'a str], at: usize) -> Option<&'a str> {
    list.get(at).copied().filter(|entry| !entry.is_empty())
}

fn default_host(port: u16) -> &'static str {
    let fallback = if cfg!(unix) { SOCKET_FOLDERS[0] } else { "localhost" };
    let mut folders = SOCKET_FOLDERS.into_iter();
    folders
        .find(|folder| Path::new(&format!("{folder}/.s.PGSQL.{port}")).exists())
        .unwrap_or(fallback)
}

impl Host {
    pub fn name_or_address(&self) -> String {
        self.name.clone().or(self.address.map(|address| address.to_string())).unwrap_or_default()
    }

    pub fn is_socket(&self) -> bool {
        self.address.is_none() && self.name_or_address().starts_with('/')
    }

    /// Another machine's name at a loopback address is a tunnel to that machine.
    pub fn is_this_machine(&self) -> bool {
        let name = self.name_or_address();
        let has_local_name = name.starts_with('/')
            || name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        has_local_name && self.address.is_none_or(|address| address.is_loopback())
    }

    /// Each line has a host, a port, a database, a user and a password, with `:` between and `\` to escape.
    pub fn stored_password(&self, text: &str, database: &str, user: &str) -> Option<String> {
        let name = self.name_or_address();
        let port = self.port.to_string();
        let is_default_socket = SOCKET_FOLDERS.contains(&name.as_str());
        text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
            let mut fields = fields_of(line)?;
            if is_default_socket && fields[0] == "localhost" {
                fields[0].clone_from(&name);
            }
            let mut pairs = fields.iter().zip([&name, &port, database, user]);
            let fits = pairs.all(|(field, wanted)| field == "*" || field == wanted);
            fields.into_iter().nth(4).filter(|_| fits)
        })
    }
}

fn fields_of(line: &str) -> Option<Vec<String>> {
    let mut fields = vec![String::new()];
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(String::new()),
            '\\' => fields.last_mut()?.push(letters.next().unwrap_or('\\')),
            _ => fields.last_mut()?.push(letter),
        }
    }
    Some(fields)
}

/// The text of the password file, or why it is not used.
pub(super) fn password_file(settings: &LibpqSettings) -> Result<String, &'static str> {
    let Some(path) = settings.file("PGPASSFILE", ".pgpass") else { return Ok(String::new()) };
    if path.exists() && !is_private(&path, 0o077, 0o077) {
        return Err(
            "the password file is not used unless it is yours alone: run `chmod 600` on it",
        );
    }
    let bytes = std::fs::read(path).map_err(|_| "the password file cannot be read")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(name: &str) -> Host {
        Host { name: Some(name.to_owned()), address: None, port: 5432 }
    }

    #[test]
    fn the_first_line_of_a_password_file_that_fits_counts() {
        let text = "#db:*:*:*:no\ndb:5433:*:*:no\n*:*:registry:u\\:1:a\\:b\\\\\n*:*:*:*:other";
        assert_eq!(host("db").stored_password(text, "registry", "u:1").unwrap(), "a:b\\");
        assert_eq!(host("db").stored_password(text, "registry", "u").unwrap(), "other");
    }

    /// As "The Password File" in PostgreSQL's manual says.
    #[test]
    fn localhost_in_a_password_file_covers_only_the_default_socket() {
        let text = "localhost:*:*:*:usual\n/srv/sockets:*:*:*:other";
        assert_eq!(host("/var/run/postgresql").stored_password(text, "d", "u").unwrap(), "usual");
        assert_eq!(host("/srv/sockets").stored_password(text, "d", "u").unwrap(), "other");
    }

    #[test]
    fn a_local_name_at_another_address_is_another_machine() {
        assert!(host("localhost").is_this_machine() && host("::1").is_this_machine());
        assert!(!host("db").is_this_machine());
        assert!(!Host { address: "192.0.2.1".parse().ok(), ..host("localhost") }.is_this_machine());
    }
}
