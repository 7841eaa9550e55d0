//! `tarn backup` and `tarn restore`. Like `tarn serve`, they open the store themselves.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::bail;
use clap::Args;
use tarn_core::{
    Code, MasterKey,
    backup::{self, Backup, Contents, Taken},
};
use tarn_store::Location;

use crate::{Misconfigured, data_dir::DataDir};

const DONE_IN_PART: u8 = 3;
const PATHS_NAMED: usize = 10;

#[derive(Args)]
pub struct BackupFlags {
    /// The file to write. It may replace an earlier backup, but nothing else
    file: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
}

#[derive(Args)]
pub struct RestoreFlags {
    /// What `tarn backup` wrote
    file: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
    /// The key that the store had when the backup was taken [default: master.key in the data directory]
    #[arg(long, value_name = "KEY", hide_env_values = true)]
    master_key: Option<String>,
}

#[derive(Args)]
struct StoreFlags {
    /// Holds the embedded store and managed data [default: tarn in the user's data folder; with
    /// --database-url, none]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The PostgreSQL database that holds the store
    #[arg(long, value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
}

impl StoreFlags {
    fn postgres(&self) -> Result<Option<Location>, Misconfigured> {
        let location = self.database_url.as_deref().map(Location::postgres).transpose();
        location.map_err(|error| Misconfigured(error.to_string()))
    }

    /// PostgreSQL may be reached from a machine whose own data folder has nothing to do with it.
    fn data_dir(&self) -> Result<Option<DataDir>, Misconfigured> {
        let has_one = self.database_url.is_none() || self.data_dir.is_some();
        has_one.then(|| DataDir::find(self.data_dir.as_deref())).transpose()
    }
}

fn failure(error: tarn_core::Error) -> anyhow::Error {
    if error.code == Code::InvalidArgument { Misconfigured(error.message).into() } else { error.into() }
}

fn check_is_no_stream(file: &Path) -> Result<(), Misconfigured> {
    if file == Path::new("-") {
        return Err(Misconfigured("a backup cannot go through standard input or output; name a file".into()));
    }
    Ok(())
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn described(contents: &Contents) -> String {
    let (rows, files) = (counted(contents.rows, "row"), counted(contents.files, "file"));
    format!("{rows} and {files}, as of {}", contents.create_time)
}

fn warn_of(paths: &[PathBuf], problem: &str) {
    if paths.is_empty() {
        return;
    }
    let mut lines: Vec<String> = paths.iter().take(PATHS_NAMED).map(|path| format!("{path:?}")).collect();
    if paths.len() > PATHS_NAMED {
        lines.push(format!("and {} more", paths.len() - PATHS_NAMED));
    }
    _ = writeln!(std::io::stderr(), "warning: {problem}:\n  {}", lines.join("\n  "));
}

fn report(taken: &Taken, file: &Path) {
    _ = writeln!(std::io::stdout(), "Wrote {} with {}.", file.display(), described(&taken.contents));
    warn_of(&taken.skipped, "these are neither files nor folders, and were left out");
    warn_of(&taken.missing, "the backup lacks these folders, which were not found; check --data-dir");
    if taken.elsewhere > 0 {
        _ = writeln!(
            std::io::stderr(),
            "Tables and artifacts whose files are outside the data directory, and so not in the backup: {}.",
            taken.elsewhere
        );
    }
    _ = writeln!(
        std::io::stderr(),
        "The master key is not in it, and a restore needs that. Keep both, apart."
    );
}

pub async fn back_up(flags: BackupFlags) -> anyhow::Result<ExitCode> {
    check_is_no_stream(&flags.file)?;
    let store = match flags.store.postgres()? {
        Some(postgres) => postgres,
        None => {
            let database = DataDir::find(flags.store.data_dir.as_deref())?.database();
            if matches!(database.try_exists(), Ok(false)) {
                let message =
                    format!("there is no store at {}; give --data-dir or --database-url", database.display());
                bail!(Misconfigured(message));
            }
            Location::sqlite(&database)
        }
    };
    let data_dir = flags.store.data_dir()?.map(|data_dir| data_dir.path().to_owned());
    let taken = backup::take(store, data_dir, flags.file.clone()).await.map_err(failure)?;
    report(&taken, &flags.file);
    Ok(if taken.missing.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(DONE_IN_PART) })
}

fn master_key(given: Option<String>, data_dir: Option<&DataDir>) -> anyhow::Result<MasterKey> {
    let found = match (given, data_dir) {
        (None, Some(data_dir)) => data_dir.saved_master_key()?,
        (given, _) => given,
    };
    let Some(key) = found else {
        let copy = data_dir.map(|data_dir| format!(", or copy it to {}", data_dir.key_file().display()));
        bail!(Misconfigured(format!(
            "a backup does not hold its master key; set TARN_MASTER_KEY to that key{}",
            copy.unwrap_or_default()
        )));
    };
    MasterKey::parse(&key).map_err(failure)
}

pub async fn restore(flags: RestoreFlags) -> anyhow::Result<()> {
    check_is_no_stream(&flags.file)?;
    let (postgres, data_dir) = (flags.store.postgres()?, flags.store.data_dir()?);
    let opened = Backup::open(&flags.file).map_err(failure)?;
    let key = master_key(flags.master_key, data_dir.as_ref())?;
    let create = || DataDir::create(flags.store.data_dir.as_deref());
    let store = match postgres {
        Some(postgres) => postgres,
        None => Location::sqlite(&create()?.private_database()?),
    };
    let data_dir = data_dir.is_some().then(create).transpose()?.map(|created| created.path().to_owned());
    let contents = opened.restore(store, data_dir, key).await.map_err(failure)?;
    _ = writeln!(std::io::stdout(), "Restored {}.", described(&contents));
    _ = writeln!(std::io::stderr(), "Start `tarn serve` on this store, with the same master key.");
    Ok(())
}
