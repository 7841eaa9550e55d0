//! Why a command did not finish, what to do about it, and the exit status that says so.

use std::{fmt, io};

use tarn_client::{Code, Status};

use crate::{
    Options,
    contexts::Contexts,
    output::{note, text::printable},
};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    Server(tarn_client::Error),
    /// Wrong arguments or configuration.
    Usage(String),
    /// Lines of the form `FILE:LINE: description`.
    Located(Vec<String>),
    Failed(String),
    /// Done in part.
    Partial(String),
    /// Whoever read standard output has had enough, as `head` does.
    OutputClosed,
}

impl Failure {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub(crate) fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    pub fn exit_status(&self) -> u8 {
        match self {
            Self::OutputClosed => 0,
            Self::Server(error) if error.code == Code::InvalidArgument => 2,
            Self::Server(_) | Self::Failed(_) => 1,
            Self::Usage(_) | Self::Located(_) => 2,
            Self::Partial(_) => 3,
        }
    }

    pub(crate) fn report(&self, options: &Options) {
        match self {
            Self::OutputClosed => {}
            // Editors jump to lines that start with FILE:LINE.
            Self::Located(_) => note(self),
            Self::Partial(_) => note(format!("warning: {self}")),
            _ => note(format!("error: {self}")),
        }
        if let Self::Server(error) = self
            && let Some(hint) = hint(error, options)
        {
            note(format!("hint: {hint}"));
        }
    }
}

fn hint(error: &tarn_client::Error, options: &Options) -> Option<String> {
    // The context that `tarn login` is to save does not exist yet.
    let target = options.target().unwrap_or_else(|_| options.target_among(&Contexts::default()));
    let url = &target.url;
    if error.unreachable && error.message.contains("certificate") {
        return Some(certificate_hint(&error.message, url));
    }
    if error.unreachable {
        return Some(format!(
            "start a server with `tarn serve`, or set --url or TARN_URL (now {url}; check http or https too)"
        ));
    }
    if error.code == Code::NotFound
        && let Some(name) =
            error.message.strip_prefix("ingestion ").and_then(|it| it.strip_suffix(" does not exist"))
        && !name.contains(' ')
    {
        let name = printable(name);
        return Some(format!(
            "for a flow or a tap, `tarn run` and `tarn schedule` take flow:{name} or tap:{name}"
        ));
    }
    let hint = match error.code {
        Code::Unauthenticated if options.given_token().is_some() => {
            "the server refused the token in --token or TARN_TOKEN; check that it belongs to this server"
        }
        Code::Unauthenticated if target.context.is_some() => {
            "the server refused the token that is saved in the context; run `tarn login` again"
        }
        Code::Unauthenticated => {
            "run `tarn login`, or set TARN_TOKEN to an API key or to the administrator's token"
        }
        Code::Unimplemented | Code::Unknown if error.reason.is_empty() => {
            "check that --url or TARN_URL names a Tarn server that is as new as this command"
        }
        Code::Unimplemented if !error.message.contains("tarn provider describe") => {
            "`tarn provider describe PROVIDER` shows what a provider can do"
        }
        _ => return None,
    };
    Some(hint.to_owned())
}

fn certificate_hint(cause: &str, url: &str) -> String {
    if cause.contains("not valid for name") {
        format!("the host of {url} must be in the certificate's subjectAltName; change the URL or reissue it")
    } else if cause.contains("expired") || cause.contains("not valid yet") {
        format!("renew the certificate of {url}, or correct the clock")
    } else if cause.contains("CaUsedAsEndEntity") {
        format!("{url} presents a CA's certificate as its own; pass that very certificate with --ca-cert")
    } else {
        format!("to trust the certificate of {url}, pass its CA with --ca-cert or TARN_CA_CERT")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(error) if error.unreachable => {
                write!(out, "the connection to the server failed: {}", printable(&error.message))
            }
            Self::Server(error) => {
                out.write_str(&printable(&error.message))?;
                for violation in &error.violations {
                    if !error.message.contains(&violation.description) {
                        write!(
                            out,
                            "\n  {}: {}",
                            printable(&violation.field),
                            printable(&violation.description)
                        )?;
                    }
                }
                Ok(())
            }
            Self::Located(lines) => {
                out.write_str(&lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
            }
            Self::Usage(message) | Self::Failed(message) | Self::Partial(message) => {
                out.write_str(&printable(message))
            }
            Self::OutputClosed => out.write_str("standard output was closed"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<tarn_client::Error> for Failure {
    fn from(error: tarn_client::Error) -> Self {
        Self::Server(error)
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Server(status.into())
    }
}

/// For writes to standard output. Files that cannot be read are reported with their path.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Failed(format!("cannot write the output: {error}")),
        }
    }
}

/// For output that precedes a verdict, so that `| head` cannot turn a failure into a success.
pub fn ignore_closed_output(result: Result) -> Result {
    match result {
        Err(Failure::OutputClosed) => Ok(()),
        other => other,
    }
}
