//! Tarn's client commands. They reach the server only through `tarn-client`.

mod commands;
mod config;
mod contexts;
mod failure;
mod follow;
mod options;
mod output;

use std::process::ExitCode;

pub use commands::{Command, ingest::ingest_and_report};
pub use failure::Failure;
pub use options::Options;
pub use output::{Format, text::counted};

/// Runs one command, and reports a failure on standard error.
pub async fn run(options: Options, command: Command) -> ExitCode {
    match command.run(&options).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report(&options);
            ExitCode::from(failure.exit_status())
        }
    }
}
