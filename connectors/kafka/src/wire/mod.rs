//! Talking to brokers. `kafka-protocol` encodes the messages; everything around them is here.

mod apis;
mod cluster;
mod connection;
mod sasl;
mod shape;

pub use cluster::Cluster;
use kafka_protocol::{ResponseError, protocol::StrBytes};
use tarn_connector::{Error, ErrorKind, Result};

pub fn text(value: &str) -> StrBytes {
    StrBytes::from_string(value.to_owned())
}

/// Turns a reply's error code into a result. `about` names what was asked for, such as `topic pay`.
pub fn check(code: i16, message: Option<&StrBytes>, about: &str) -> Result<()> {
    use ResponseError as Code;
    let Some(error) = Code::try_from_code(code) else { return Ok(()) };
    let kind = match error {
        Code::UnknownTopicOrPartition => ErrorKind::NotFound,
        Code::TopicAlreadyExists => ErrorKind::AlreadyExists,
        Code::ReassignmentInProgress => ErrorKind::Conflict,
        Code::InvalidTopicException
        | Code::InvalidPartitions
        | Code::InvalidReplicationFactor
        | Code::InvalidReplicaAssignment
        | Code::InvalidConfig
        | Code::InvalidRequest
        | Code::PolicyViolation => ErrorKind::Invalid,
        Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed | Code::TopicDeletionDisabled => {
            ErrorKind::Denied
        }
        Code::SaslAuthenticationFailed => ErrorKind::Unauthenticated,
        Code::UnsupportedSaslMechanism | Code::IllegalSaslState => ErrorKind::Config,
        Code::ThrottlingQuotaExceeded => ErrorKind::Throttled,
        Code::RequestTimedOut => ErrorKind::TimedOut,
        Code::BrokerNotAvailable => ErrorKind::Unavailable,
        _ if error.is_retriable() => ErrorKind::Unavailable,
        _ => ErrorKind::Source,
    };
    if kind == ErrorKind::NotFound {
        return Err(Error::new(kind, format!("{about} does not exist")));
    }
    let detail = message.filter(|message| !message.is_empty()).map(|message| format!(": {message}"));
    Err(Error::new(kind, format!("{about}: Kafka answered {error}{}", detail.unwrap_or_default())))
}
