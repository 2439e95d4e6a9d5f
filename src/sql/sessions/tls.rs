//! TLS for PostgreSQL, with as much verification as `PGSSLMODE` asks for.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::base::diagnostic::Diagnostic;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verification {
    None,
    Issuer,
    IssuerAndName,
}

pub(super) struct Trust {
    pub verification: Verification,
    /// Without these, the system's count.
    pub roots: Option<PathBuf>,
    /// A certificate and its key.
    pub client: Option<(PathBuf, PathBuf)>,
}

fn unreadable(name: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the file that {name} names is absent, or is not what it should be in PEM form"
    ))
}

fn certificates(path: &PathBuf, name: &str) -> Result<Vec<CertificateDer<'static>>, Diagnostic> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| unreadable(name))
}

pub(super) fn connector(
    Trust { verification, roots, client }: Trust,
) -> Result<MakeRustlsConnect, Diagnostic> {
    let trusted = match roots {
        _ if verification == Verification::None => Vec::new(),
        Some(path) => certificates(&path, "PGSSLROOTCERT")?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    #[expect(deprecated, reason = "the other provider is a large library in C to build")]
    let (provider, mut roots) = (ring::default_provider(), RootCertStore::empty());
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier {
        verification,
        roots,
        trusted,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions();
    let builder = builder
        .expect("the provider has them")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(match client {
        Some((certificate, key)) => {
            let key = PrivateKeyDer::from_pem_file(key).map_err(|_| unreadable("PGSSLKEY"))?;
            builder
                .with_client_auth_cert(certificates(&certificate, "PGSSLCERT")?, key)
                .map_err(|_| unreadable("PGSSLKEY"))?
        }
        None => builder.with_no_client_auth(),
    }))
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    roots: RootCertStore,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // A server that signs for itself is trusted by naming its very certificate.
        if self.verification != Verification::None && !self.trusted.contains(own) {
            verify_server_cert_signed_by_trust_anchor(
                &ParsedCertificate::try_from(own)?,
                &self.roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        if self.verification == Verification::IssuerAndName {
            // The error of rustls would name the host.
            verify_server_name(&ParsedCertificate::try_from(own)?, name)
                .map_err(|_| rustls::CertificateError::NotValidForName)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
