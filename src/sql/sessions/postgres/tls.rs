//! TLS as libpq's settings ask for it.

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use postgres::config::SslNegotiation;
use rustls::client::ResolvesClientCert;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SignatureScheme, SupportedProtocolVersion};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificates::Certificate;
use super::hosts::Host;
use super::settings::{LibpqSettings, in_home, is_private};
use super::verification::{TrustSettings, Verifier};
use crate::base::diagnostic::Diagnostic;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

pub(super) struct Tls<'a> {
    settings: &'a LibpqSettings,
    chosen_mode: Option<Mode>,
    /// The mode for this machine where none is chosen.
    local_mode: Mode,
    versions: Vec<&'static SupportedProtocolVersion>,
    negotiation: SslNegotiation,
    sends_certificate: bool,
    pub requires_certificate: bool,
}

pub(super) struct Connector {
    pub tls: MakeRustlsConnect,
    pub negotiation: SslNegotiation,
    pub certificate: Option<Arc<ClientCertificate>>,
}

impl<'a> Tls<'a> {
    pub fn read(settings: &'a LibpqSettings) -> Result<Tls<'a>, Diagnostic> {
        let chosen_mode = settings.choice("PGSSLMODE", &MODES)?;
        let uses_system_roots = settings.get("PGSSLROOTCERT") == Some("system");
        let local_mode = match settings.get("PGREQUIRESSL") {
            _ if uses_system_roots => Mode::VerifyFull,
            Some(value) if value.starts_with('1') => Mode::Require,
            _ => Mode::Prefer,
        };
        let weakest_mode = chosen_mode.unwrap_or(local_mode);
        if uses_system_roots && weakest_mode != Mode::VerifyFull {
            return Err(
                settings.wrong("PGSSLMODE", "verify-full with the system's root certificates")
            );
        }
        let ways = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
        let negotiation = settings.choice("PGSSLNEGOTIATION", &ways)?.unwrap_or(ways[0].1);
        if negotiation == SslNegotiation::Direct && weakest_mode < Mode::Require {
            return Err(settings.wrong("PGSSLMODE", "require or stricter for direct negotiation"));
        }
        let uses = ["disable", "allow", "require"].map(|word| (word, word));
        let certificate_use = settings.choice("PGSSLCERTMODE", &uses)?;
        Ok(Tls {
            settings,
            chosen_mode,
            local_mode,
            versions: versions(settings)?,
            negotiation,
            sends_certificate: certificate_use != Some("disable"),
            requires_certificate: certificate_use == Some("require"),
        })
    }

    pub fn is_default(&self) -> bool {
        self.chosen_mode.is_none()
    }

    pub fn mode(&self, host: &Host) -> Mode {
        let default = if host.is_this_machine() { self.local_mode } else { Mode::VerifyFull };
        self.chosen_mode.unwrap_or(default)
    }

    pub fn connector(&self, host: &Host) -> Result<Connector, String> {
        let mode = self.mode(host);
        if mode == Mode::VerifyFull && host.name.is_none() {
            return Err("the certificate cannot be verified without a name in PGHOST".to_owned());
        }
        #[expect(deprecated, reason = "the other provider is a large library in C to build")]
        let provider = Arc::new(ring::default_provider());
        let verifier = Verifier {
            trust: self.trust(mode)?,
            checks_name: mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let certificate = self.client_certificate(&provider)?.map(Arc::new);
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match certificate.clone() {
            Some(certificate) => builder.with_client_cert_resolver(certificate),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = self.settings.get("PGSSLSNI").is_none_or(|on| on.starts_with('1'));
        let tls = MakeRustlsConnect::new(config);
        Ok(Connector { tls, negotiation: self.negotiation, certificate })
    }

    /// As in libpq, root certificates that are there are used in every mode.
    fn trust(&self, mode: Mode) -> Result<Option<TrustSettings>, String> {
        let named_lists = self.named_revocation_lists();
        let file = self.settings.file("PGSSLROOTCERT", ".postgresql/root.crt");
        let uses_system_roots = match &file {
            Some(path) => path == Path::new("system"),
            None => mode == Mode::VerifyFull && self.is_default(),
        };
        if uses_system_roots {
            let roots = rustls_native_certs::load_native_certs().certs;
            return Ok(Some(TrustSettings { roots, revocation_lists: read_lists(named_lists?)? }));
        }
        let Some(file) = file.filter(|path| mode >= Mode::Require || path.exists()) else {
            if mode >= Mode::VerifyCa || mode == Mode::Require && named_lists != Ok(None) {
                return Err("there is no root certificate to verify the server with; put one in \
                    ~/.postgresql/root.crt, or set PGSSLROOTCERT to a file or to `system`"
                    .to_owned());
            }
            return Ok(None);
        };
        let lists = named_lists?.or_else(|| Some(vec![in_home(".postgresql/root.crl")?]));
        let roots = read_pem(&file, "root certificates (PGSSLROOTCERT)")?;
        Ok(Some(TrustSettings { roots, revocation_lists: read_lists(lists)? }))
    }

    fn named_revocation_lists(&self) -> Result<Option<Vec<PathBuf>>, String> {
        let file = self.settings.get("PGSSLCRL").map(PathBuf::from);
        let Some(folder) = self.settings.get("PGSSLCRLDIR") else {
            return Ok(file.map(|file| vec![file]));
        };
        let entries = std::fs::read_dir(folder)
            .and_then(|entries| {
                entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()
            })
            .map_err(|error| format!("cannot read the revocation lists (PGSSLCRLDIR): {error}"))?;
        Ok(Some(entries.into_iter().filter(|path| is_hashed_list(path)).chain(file).collect()))
    }

    fn client_certificate(
        &self,
        provider: &CryptoProvider,
    ) -> Result<Option<ClientCertificate>, String> {
        let file = self.settings.file("PGSSLCERT", ".postgresql/postgresql.crt");
        let Some(file) = file.filter(|path| self.sends_certificate && path.exists()) else {
            return Ok(None);
        };
        let chain: Vec<CertificateDer> = read_pem(&file, "your certificate (PGSSLCERT)")?;
        let key_file = self.settings.file("PGSSLKEY", ".postgresql/postgresql.key");
        let key_file = key_file.filter(|path| is_private(path, 0o077, 0o037)).ok_or(
            "your certificate needs its key (PGSSLKEY), in a file that is yours alone (`chmod 600`)",
        )?;
        let key = PrivateKeyDer::from_pem_file(&key_file)
            .ok()
            .or_else(|| std::fs::read(&key_file).ok()?.try_into().ok())
            .and_then(|key| provider.key_provider.load_private_key(key).ok())
            .ok_or(
                "your key (PGSSLKEY) has a passphrase, or is of a kind that studyc cannot use",
            )?;
        if Certificate::parse(&chain[0]).map(|certificate| certificate.key) != key.public_key() {
            return Err("your key (PGSSLKEY) is not that of your certificate".to_owned());
        }
        let key = Arc::new(CertifiedKey::new(chain, key));
        Ok(Some(ClientCertificate { key, was_asked_for: AtomicBool::new(false) }))
    }
}

fn versions(
    settings: &LibpqSettings,
) -> Result<Vec<&'static SupportedProtocolVersion>, Diagnostic> {
    let lowest = minor_version(settings, "PGSSLMINPROTOCOLVERSION")?.unwrap_or(2);
    let highest = minor_version(settings, "PGSSLMAXPROTOCOLVERSION")?.unwrap_or(3);
    if highest < lowest.max(2) {
        let wanted = "TLSv1.2 or later, and no earlier than the lowest version allowed";
        return Err(settings.wrong("PGSSLMAXPROTOCOLVERSION", wanted));
    }
    let supported = [(2, &TLS12), (3, &TLS13)].into_iter();
    let allowed = supported.filter(|(minor, _)| (lowest..=highest).contains(minor));
    Ok(allowed.map(|(_, version)| version).collect())
}

fn minor_version(settings: &LibpqSettings, name: &str) -> Result<Option<usize>, Diagnostic> {
    const NAMES: [&str; 4] = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    let Some(value) = settings.get(name) else { return Ok(None) };
    let minor = NAMES.iter().position(|known| known.eq_ignore_ascii_case(value));
    minor.map(Some).ok_or_else(|| settings.wrong(name, &format!("one of {}", NAMES.join(", "))))
}

/// `openssl rehash` gives lists names such as `1a2b3c4d.r0`.
fn is_hashed_list(path: &Path) -> bool {
    let number = path.extension().and_then(|extension| extension.to_str()?.strip_prefix('r'));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn read_lists<T: PemObject>(files: Option<Vec<PathBuf>>) -> Result<Option<Vec<T>>, String> {
    let Some(files) = files else { return Ok(None) };
    let mut lists = Vec::new();
    for file in files {
        lists.extend(read_pem(&file, "revoked certificates (PGSSLCRL or PGSSLCRLDIR)")?);
    }
    Ok(Some(lists))
}

fn read_pem<T: PemObject>(path: &Path, contents: &str) -> Result<Vec<T>, String> {
    let objects = T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    (objects.ok().filter(|objects| !objects.is_empty()))
        .ok_or_else(|| format!("the file of {contents} is absent, or is not in PEM form"))
}

/// What the verifier said, if it is the cause of an error.
pub(super) fn refusal_in(error: &postgres::Error) -> Option<String> {
    match error.source()?.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref()? {
        rustls::Error::General(reason) => Some(reason.clone()),
        _ => None,
    }
}

#[derive(Debug)]
pub(super) struct ClientCertificate {
    key: Arc<CertifiedKey>,
    was_asked_for: AtomicBool,
}

impl ClientCertificate {
    pub fn was_asked_for(&self) -> bool {
        self.was_asked_for.load(Ordering::Relaxed)
    }
}

impl ResolvesClientCert for ClientCertificate {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.was_asked_for.store(true, Ordering::Relaxed);
        Some(self.key.clone())
    }

    fn has_certs(&self) -> bool {
        true
    }
}
