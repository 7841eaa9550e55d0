//! The `tarn-worker` binary.

use std::{io::Write, process::ExitCode};

use clap::{Parser, Subcommand};
use tarn_worker::{Settings, script::Confine, serve};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs Tarn's Delta writes, SQL and scripts. `tarn serve` starts one by itself; run it by hand for a pool.
#[derive(Parser)]
#[command(name = "tarn-worker", version, max_term_width = 110, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Enter the sandbox, and become a script
    #[command(hide = true)]
    Confine(Confine),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let (message, status) = match cli.command {
        // A sandbox holds only the thread that enters it, so none may have started.
        Some(Command::Confine(confine)) => {
            let Err(error) = confine.run();
            (error.to_string(), 1)
        }
        None => match serve::run(cli.settings) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(error) => (format!("{error:#}"), if error.is::<serve::Misconfigured>() { 2 } else { 1 }),
        },
    };
    _ = writeln!(std::io::stderr(), "error: {message}");
    ExitCode::from(status)
}
