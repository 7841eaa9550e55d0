//! From the driver's errors and the server's error numbers to Tarn's.

use mysql_async::{DriverError, IoError};
use tarn_connector::{Error, ErrorKind};

/// `otherwise` is the kind for an error number that has no meaning of its own here.
pub fn convert(error: mysql_async::Error, otherwise: ErrorKind) -> Error {
    match error {
        mysql_async::Error::Server(error) => Error::new(
            kind_of(error.code).unwrap_or(otherwise),
            format!("{} (error {})", error.message, error.code),
        ),
        mysql_async::Error::Io(IoError::Tls(error)) => tls_failure(&error.to_string()),
        mysql_async::Error::Io(IoError::Io(error)) => match error.get_ref() {
            Some(cause) if cause.is::<rustls::Error>() => tls_failure(&cause.to_string()),
            _ => Error::unavailable(format!("the connection to the server failed: {error}")),
        },
        mysql_async::Error::Driver(DriverError::ConnectionClosed) => {
            Error::unavailable("the server closed the connection")
        }
        // A server that hangs up sends its reason outside the order of packets.
        mysql_async::Error::Driver(DriverError::PacketOutOfOrder) => {
            Error::unavailable("the server hung up, or does not speak MySQL's protocol")
        }
        mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer) => {
            Error::config("the server does not offer TLS, which the settings require")
        }
        other => Error::from_source(other.to_string()),
    }
}

fn kind_of(code: u16) -> Option<ErrorKind> {
    Some(match code {
        // No such database, table or routine.
        1008 | 1049 | 1051 | 1146 | 1305 => ErrorKind::NotFound,
        // The database, table or column exists.
        1007 | 1050 | 1060 => ErrorKind::AlreadyExists,
        // A wrong or expired password, a refused host, or a locked account.
        1045 | 1130 | 1698 | 1820 | 1862 | 3118 | 4151 => ErrorKind::Unauthenticated,
        // A missing privilege, or a read-only server.
        1044 | 1142 | 1143 | 1227 | 1290 | 1370 | 1792 | 3552 => ErrorKind::Denied,
        // The server takes only TLS.
        3159 => ErrorKind::Config,
        // Too many connections or queries.
        1040 | 1203 | 1226 => ErrorKind::Throttled,
        // Shutting down, waiting for a lock, deadlocked, killed or timed out.
        1053 | 1205 | 1213 | 1317 | 1927 | 1969 | 3024 | 4031 => ErrorKind::Unavailable,
        // The storage failed.
        1021 | 1030 | 1114 => ErrorKind::Source,
        _ => return None,
    })
}

/// The driver checks certificates itself, and cannot be told to trust one that is marked as a CA's.
fn tls_failure(cause: &str) -> Error {
    let hint = if cause.contains("CaUsedAsEndEntity") {
        ". Reissue the server's certificate with CA:FALSE"
    } else {
        ""
    };
    Error::config(format!("TLS failed: {cause}{hint}"))
}
