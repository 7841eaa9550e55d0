//! `tarn label export` and `tarn label restore`.

mod show;

use std::{
    fs::File,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand, ValueEnum};
use tarn_client::Client;
use tarn_proto::{RestoreLabelRequest, RestoreMode};

use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
    output::destination::Destination,
};

/// The server's limit.
const LARGEST_ARCHIVE: usize = 8 << 20;
const STANDARD_STREAM: &str = "-";

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Change nothing if the label, or any item's name, exists
    Create,
    /// Replace the label's items. The rows that they landed stay
    Overwrite,
}

#[derive(Args)]
pub struct RestoreArguments {
    /// What `tarn label export` wrote, or - for standard input
    file: PathBuf,
    /// The label [default: the one in the archive]
    #[arg(long, value_name = "LABEL")]
    name: Option<String>,
    /// What to do about a label that exists
    #[arg(long, value_enum, default_value = "create")]
    mode: Mode,
    /// For an overwrite, the label's exact name
    #[arg(long, value_name = "LABEL")]
    confirm: Option<String>,
    /// Leave the cursors out, so that each tap starts as it first did
    #[arg(long)]
    no_state: bool,
    /// Have the code model write the generated rules and transforms anew
    #[arg(long)]
    regenerate_scripts: bool,
    /// Check the archive, the names and the secrets, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Write a label's items to a zip file, without credentials, rows or history
    Export {
        name: String,
        /// The file to write or replace, or - for standard output [default: NAME.zip, unless it exists]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Save an archive's items under a label, with taps disabled and schedules paused
    Restore(RestoreArguments),
}

async fn export(client: &Client, name: &str, out: Option<PathBuf>, format: Format) -> Result {
    let is_piped = out.as_deref() == Some(Path::new(STANDARD_STREAM));
    if is_piped && io::stdout().is_terminal() {
        return Err(Failure::usage("an archive is not for a terminal: pass --out FILE, or redirect"));
    }
    let mut reply = client.export_label(name).await?;
    let archive = std::mem::take(&mut reply.archive);
    if is_piped {
        show::warn_of_export(&reply);
        io::stdout().write_all(&archive)?;
        return Ok(io::stdout().flush()?);
    }
    let default = PathBuf::from(format!("{}.zip", reply.label.replace(['/', '\\'], "_")));
    if out.is_none() && default.exists() {
        return Err(Failure::usage(format!(
            "{} exists; to replace it, name it with --out",
            default.display()
        )));
    }
    let path = out.unwrap_or(default);
    let mut file = Destination::open(Some(&path))?;
    file.write(&archive)?;
    file.finish()?;
    show::exported(&reply, &path, format)
}

fn read_archive(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error: io::Error| Failure::usage(format!("cannot read {}: {error}", path.display()));
    let source: Box<dyn Read> = if path == Path::new(STANDARD_STREAM) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(unreadable)?)
    };
    let mut archive = Vec::new();
    source.take(LARGEST_ARCHIVE as u64 + 1).read_to_end(&mut archive).map_err(unreadable)?;
    if archive.len() > LARGEST_ARCHIVE {
        return Err(Failure::usage(format!("an archive may have at most {} MiB", LARGEST_ARCHIVE >> 20)));
    }
    Ok(archive)
}

async fn restore(client: &Client, given: RestoreArguments, format: Format) -> Result {
    let mode = match given.mode {
        Mode::Create if given.confirm.is_some() => {
            return Err(Failure::usage("--confirm is for --mode overwrite"));
        }
        Mode::Create => RestoreMode::Create,
        Mode::Overwrite => RestoreMode::Overwrite,
    };
    let request = RestoreLabelRequest {
        archive: read_archive(&given.file)?,
        label_id: given.name.unwrap_or_default(),
        mode: mode.into(),
        confirm: given.confirm.unwrap_or_default(),
        no_state: given.no_state,
        regenerate_scripts: given.regenerate_scripts,
        validate_only: given.dry_run,
        ..RestoreLabelRequest::default()
    };
    let reply = client.restore_label(request).await?;
    ignore_closed_output(show::restored(&reply, given.dry_run, format))?;
    if !reply.clashes.is_empty() {
        Err(Failure::failed("a restore would be refused, since names are taken"))
    } else if reply.failed.is_empty() {
        Ok(())
    } else {
        let advice = "mend the cause, and restore again with --mode overwrite";
        Err(Failure::Partial(format!("{} of the items failed; {advice}", reply.failed.len())))
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::Export { name, out } => export(client, &name, out, format).await,
        Verb::Restore(given) => restore(client, given, format).await,
    }
}
