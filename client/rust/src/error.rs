//! The one error of the SDK.

use std::error::Error as _;

use tonic::{Code, Status};
use tonic_types::StatusExt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// The stable reason from Tarn's `ErrorInfo`. Empty if the error did not come from Tarn.
    pub reason: String,
    pub message: String,
    /// What is wrong with the request, field by field.
    pub violations: Vec<Violation>,
    /// The connection to the server failed, as opposed to the server answering with an error.
    pub unreachable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// A path such as `sources[0].filter.include[1]`.
    pub field: String,
    pub description: String,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, reason: String::new(), message, violations: Vec::new(), unreachable: false }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        // A status that came over the wire has no source.
        if let Some(cause) = status.source() {
            return Self { unreachable: true, ..Self::new(status.code(), tarn_tls::root_cause(cause)) };
        }
        let reason = status
            .get_details_error_info()
            .filter(|info| info.domain == tarn_grpc::ERROR_DOMAIN)
            .map(|info| info.reason)
            .unwrap_or_default();
        let violations = status
            .get_details_bad_request()
            .into_iter()
            .flat_map(|details| details.field_violations)
            .map(|violation| Violation { field: violation.field, description: violation.description })
            .collect();
        let message = match status.message() {
            "" => status.code().description(),
            message => message,
        };
        Self { reason, violations, ..Self::new(status.code(), message) }
    }
}
