//! The `tarn` binary: configuration and wiring.

mod backup;
mod connections;
mod data_dir;
mod demo;
mod flags;
mod logging;
mod providers;
mod server;
mod traces;
mod worker;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Every data catalog a team owns, behind one gRPC API.
#[derive(Parser)]
#[command(name = "tarn", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Client options")]
    options: tarn_cli::Options,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant)]
enum Command {
    /// Run the server
    Serve(flags::ServeFlags),
    /// Run a server with a sample shop in it, in a temporary folder
    Demo(flags::ServeFlags),
    /// Copy the store and the managed files into one file, also while servers run
    Backup(backup::BackupFlags),
    /// Load a backup into an empty store, on SQLite or PostgreSQL
    Restore(backup::RestoreFlags),
    #[command(flatten)]
    Client(tarn_cli::Command),
    /// Print a script that completes commands in your shell
    Completions { shell: clap_complete::Shell },
}

/// A fault in what the operator asked for, and not in the world.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misconfigured(String);

fn command() -> clap::Command {
    backup::with_own_help(demo::with_own_help(Cli::command()))
}

fn exit(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = writeln!(std::io::stderr(), "error: {error:#}");
    ExitCode::from(if error.is::<Misconfigured>() { 2 } else { 1 })
}

#[tokio::main]
async fn main() -> ExitCode {
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let matches = flags::with_variables(command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if matches!(cli.command, Command::Backup(_) | Command::Restore(_))
        && let Err(refusal) = backup::check_names_no_server(&matches)
    {
        return exit(Err(refusal.into()));
    }
    match cli.command {
        Command::Serve(flags) => exit(server::serve(flags).await),
        Command::Demo(flags) => exit(demo::run(flags).await),
        Command::Backup(flags) => {
            backup::back_up(flags, cli.options.output).await.unwrap_or_else(|error| exit(Err(error)))
        }
        Command::Restore(flags) => {
            backup::restore(flags, cli.options.output).await.unwrap_or_else(|error| exit(Err(error)))
        }
        Command::Client(command) => tarn_cli::run(cli.options, command).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "tarn", &mut script);
            _ = std::io::stdout().write_all(&script);
            ExitCode::SUCCESS
        }
    }
}
