//! TLS settings for every outgoing connection.

use std::sync::{Arc, LazyLock};

pub use rustls::ClientConfig;

use rustls::{
    CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it holds no PEM certificate; it should start with -----BEGIN CERTIFICATE-----")]
    NoCertificate,
    #[error("it is not valid PEM: {0}")]
    Pem(#[from] rustls::pki_types::pem::Error),
    #[error("{0}")]
    Tls(#[from] rustls::Error),
}

/// How much of a server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verify {
    /// The issuer and the host name.
    Full,
    /// The issuer alone.
    Issuer,
    /// Nothing: the connection is encrypted, but the server could be anyone.
    Nothing,
}

/// Read at the first handshake, so that a server with no TLS source never pays for them.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// Trusts the certificates in `ca_pem` if it is given, and the system's otherwise.
pub fn client_config(verify: Verify, ca_pem: Option<&str>) -> Result<ClientConfig, Error> {
    Ok(ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier(verify, ca_pem)?)
        .with_no_client_auth())
}

/// The checks of [`client_config`], for a library that builds its own configuration.
pub fn verifier(verify: Verify, ca_pem: Option<&str>) -> Result<Arc<dyn ServerCertVerifier>, Error> {
    let given = CertificateDer::pem_slice_iter(ca_pem.unwrap_or_default().as_bytes());
    Ok(Arc::new(Verifier {
        verify,
        roots: ca_pem.map(parse_roots).transpose()?,
        given: given.collect::<Result<_, _>>()?,
        algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
    }))
}

/// Reads PostgreSQL's `sslmode`, and picks one of a driver's three modes. As in libpq, a root
/// certificate that is given is always checked.
pub fn postgres_mode<M>(
    asked: Option<&str>,
    has_ca: bool,
    [disable, prefer, require]: [M; 3],
) -> Result<(M, Verify), &'static str> {
    let least = if has_ca { Verify::Issuer } else { Verify::Nothing };
    match asked.unwrap_or(if has_ca { "verify-full" } else { "prefer" }) {
        "disable" => Ok((disable, Verify::Nothing)),
        "allow" | "prefer" => Ok((prefer, least)),
        "require" => Ok((require, least)),
        "verify-ca" => Ok((require, Verify::Issuer)),
        "verify-full" => Ok((require, Verify::Full)),
        _ => Err("`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full"),
    }
}

/// A failed connection says only "transport error"; what people need is at the end of the chain.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}

/// What to do about a refused certificate. `cause` is the handshake's error.
pub fn remedy(cause: &str) -> &'static str {
    if cause.contains("not valid for name") {
        "Use a host name that is in the certificate's subjectAltName, or reissue it with this one"
    } else if cause.contains("expired") || cause.contains("not valid yet") {
        "Renew the certificate, or correct the clock"
    } else if cause.contains("CaUsedAsEndEntity") {
        "The server presents a CA's certificate as its own; set ca_cert to that very certificate"
    } else {
        "Set ca_cert to its issuer's certificate"
    }
}

pub fn parse_roots(pem: &str) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err(Error::NoCertificate) } else { Ok(roots) }
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    roots: Option<RootCertStore>,
    /// A server that presents one of these needs no issuer.
    given: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.verify != Verify::Nothing {
            let roots = self.roots.as_ref().unwrap_or_else(|| &SYSTEM_ROOTS);
            if roots.is_empty() {
                return Err(CertificateError::UnknownIssuer.into());
            }
            let is_given = self.given.iter().any(|given| given[..] == leaf[..]);
            let leaf = ParsedCertificate::try_from(leaf)?;
            let algorithms = self.algorithms.all;
            match verify_server_cert_signed_by_trust_anchor(&leaf, roots, intermediates, now, algorithms) {
                // `openssl req -x509` marks a certificate as a CA's, which is an `Other` fault in a
                // server's. Dates are checked first, so an expired one is still refused.
                Err(rustls::Error::InvalidCertificate(
                    CertificateError::Other(_) | CertificateError::UnknownIssuer,
                )) if is_given => {}
                checked => checked?,
            }
            if self.verify == Verify::Full {
                verify_server_name(&leaf, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
