//! Verifies a server's certificate by the rules that libpq has from OpenSSL.

use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificates::{Algorithms, Certificate, RevocationList};

const LONGEST_CHAIN: usize = 10;

#[derive(Debug)]
pub(super) struct TrustSettings {
    pub roots: Vec<CertificateDer<'static>>,
    /// With these, every issuer in the chain must have a current one.
    pub revocation_lists: Option<Vec<CertificateRevocationListDer<'static>>>,
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// Without it, any certificate will do.
    pub trust: Option<TrustSettings>,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn refusal(fault: &str) -> Error {
    Error::General(format!("the server's certificate {fault}"))
}

fn require(holds: bool, fault: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(refusal(fault)) }
}

fn parse<'a>(der: &'a CertificateDer<'a>) -> Result<Certificate<'a>, Error> {
    Certificate::parse(der).ok_or_else(|| refusal("cannot be read"))
}

/// From the server's certificate to a trusted one that is its own issuer.
fn chain<'a>(
    server: Certificate<'a>,
    sent: &'a [CertificateDer<'a>],
    roots: &'a [CertificateDer<'a>],
    algorithms: Algorithms,
    now: Duration,
) -> Result<Vec<Certificate<'a>>, Error> {
    let mut issuers = Vec::from_iter(roots.iter().chain(sent).filter_map(Certificate::parse));
    issuers.sort_by_key(|issuer| !issuer.is_current(now));
    let mut chain = vec![server];
    while let Some(last) = chain.last().filter(|_| chain.len() <= LONGEST_CHAIN) {
        if last.is_self_issued() && roots.contains(last.der) {
            return Ok(chain);
        }
        let Some(at) = issuers.iter().position(|issuer| last.is_issued_by(issuer, algorithms))
        else {
            break;
        };
        chain.push(issuers.remove(at));
    }
    Err(refusal("does not lead to a trusted root certificate"))
}

fn check_uses(chain: &[Certificate], now: Duration) -> Result<(), Error> {
    for (at, certificate) in chain.iter().enumerate() {
        require(certificate.is_current(now), "or an issuer's has expired, or is not yet valid")?;
        let fits_its_place = match at {
            0 => certificate.may_be_used_in_tls(),
            _ => certificate.may_issue(at - 1, at + 1 == chain.len()),
        };
        require(
            fits_its_place && certificate.is_for_servers(),
            "or an issuer's is for another use",
        )?;
    }
    Ok(())
}

/// rustls checks again what it can read, and it alone applies constraints on names.
fn check_with_rustls(
    chain: &[Certificate],
    algorithms: Algorithms,
    now: UnixTime,
) -> Result<(), Error> {
    let [server, between @ .., root] = chain else { return Ok(()) };
    if !server.is_version_3_end_entity() && !chain.iter().any(Certificate::constrains_names) {
        return Ok(());
    }
    let mut roots = RootCertStore::empty();
    roots.add(root.der.clone())?;
    let between = Vec::from_iter(between.iter().map(|issuer| issuer.der.clone()));
    let server = ParsedCertificate::try_from(server.der)?;
    verify_server_cert_signed_by_trust_anchor(&server, &roots, &between, now, algorithms)
}

fn check_revocation(
    chain: &[Certificate],
    lists: &[CertificateRevocationListDer],
    algorithms: Algorithms,
    now: Duration,
) -> Result<(), Error> {
    let lists: Option<Vec<_>> = lists.iter().map(|list| RevocationList::parse(list)).collect();
    let lists = lists.ok_or_else(|| refusal("has a revocation list that cannot be read"))?;
    for (at, certificate) in chain.iter().enumerate() {
        let issuer = chain.get(at + 1).unwrap_or(certificate);
        let issued = lists.iter().filter(|list| list.is_issued_by(issuer, algorithms));
        let current = Vec::from_iter(issued.filter(|list| list.is_current(now)));
        let is_revoked = current.iter().any(|list| list.revokes(certificate));
        require(!is_revoked, "or an issuer's is revoked")?;
        let is_covered = current.iter().any(|list| list.is_complete());
        require(is_covered, "has an issuer without a current and complete revocation list")?;
    }
    Ok(())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer,
        sent: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let algorithms = self.algorithms.all;
        let since_1970 = Duration::from_secs(now.as_secs());
        let chain = chain(parse(server)?, sent, &trust.roots, algorithms, since_1970)?;
        check_uses(&chain, since_1970)?;
        check_with_rustls(&chain, algorithms, now)?;
        if let Some(lists) = &trust.revocation_lists {
            check_revocation(&chain, lists, algorithms, since_1970)?;
        }
        // rustls applies no constraint to a common name.
        let may_use_common_name = !chain.iter().any(Certificate::constrains_names);
        let has_name = chain[0].names(&host.to_str(), may_use_common_name);
        require(has_name || !self.checks_name, "is for another host")?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = scheme.map(|(_, algorithms)| *algorithms).unwrap_or_default();
        match parse(server)?.has_signed(message, signed.signature(), algorithms) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(message, &parse(server)?.key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
