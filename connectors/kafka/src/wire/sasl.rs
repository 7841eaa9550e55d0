//! Logging in with SASL PLAIN or SCRAM.

use std::{fmt::Display, time::Duration};

use bytes::Bytes;
use kafka_protocol::messages::{SaslAuthenticateRequest, SaslHandshakeRequest};
use rsasl::prelude::{Mechname, SASLClient, SASLConfig, Session};
use tarn_connector::{Error, ErrorKind, Result};

use super::{check, connection::Connection, text};
use crate::settings::Login;

/// Kafka allows 16,384. Hashing cannot be interrupted, so a broker must not ask for any amount.
const MOST_ITERATIONS: u32 = 65_536;

/// Returns how long the broker will honour the login, if it sets a limit.
pub async fn log_in(connection: &mut Connection, login: &Login) -> Result<Option<Duration>> {
    let request = SaslHandshakeRequest::default().with_mechanism(text(login.mechanism));
    let reply = connection.call(&request).await?;
    check(reply.error_code, None, &format!("SASL {}", login.mechanism)).map_err(|mut error| {
        let offered: Vec<&str> = reply.mechanisms.iter().map(|name| name.as_str()).collect();
        let offered = if offered.is_empty() { "no SASL".to_owned() } else { offered.join(", ") };
        error.message = format!("{}; this listener offers {offered}", error.message);
        error
    })?;

    let mut session = start(login)?;
    let mut challenge: Option<Bytes> = None;
    let mut lifetime = None;
    loop {
        let mut answer = Vec::<u8>::new();
        // SCRAM's last step sends nothing: it checks that the broker knows the password too.
        let state = session.step(challenge.as_deref(), &mut answer).map_err(failed)?;
        if state.has_sent_message() {
            let request = SaslAuthenticateRequest::default().with_auth_bytes(Bytes::from(answer));
            let reply = connection.call(&request).await?;
            check(reply.error_code, reply.error_message.as_ref(), "logging in")?;
            check_iterations(&reply.auth_bytes)?;
            let millis = u64::try_from(reply.session_lifetime_ms).ok().filter(|millis| *millis > 0);
            lifetime = millis.map(Duration::from_millis);
            challenge = Some(reply.auth_bytes);
        }
        if state.is_finished() {
            return Ok(lifetime);
        }
    }
}

fn start(login: &Login) -> Result<Session> {
    let config =
        SASLConfig::with_credentials(None, login.user.clone(), login.password.clone()).map_err(failed)?;
    let mechanism = Mechname::parse(login.mechanism.as_bytes()).map_err(failed)?;
    SASLClient::new(config).start_suggested_iter([mechanism]).map_err(failed)
}

fn check_iterations(challenge: &[u8]) -> Result<()> {
    let challenge = String::from_utf8_lossy(challenge);
    let asked = challenge.split(',').filter_map(|part| part.strip_prefix("i=")?.parse::<u32>().ok()).max();
    match asked {
        Some(count) if count > MOST_ITERATIONS => Err(Error::from_source(format!(
            "the broker asks for {count} SCRAM iterations, and the limit is {MOST_ITERATIONS}"
        ))),
        _ => Ok(()),
    }
}

fn failed(error: impl Display) -> Error {
    Error::new(ErrorKind::Unauthenticated, format!("logging in: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_hashing_is_refused() {
        assert!(check_iterations(b"r=abc,s=c2FsdA==,i=16384").is_ok());
        assert!(check_iterations(b"r=abc,s=c2FsdA==,i=4000000000").is_err());
    }
}
