//! `tarn backup` and `tarn restore`. Like `tarn serve`, they open the store themselves.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::bail;
use clap::{Arg, ArgMatches, Args, Command, parser::ValueSource};
use serde_json::{Value, json};
use tarn_cli::{Failure, Format, counted};
use tarn_core::{
    Code, MasterKey,
    backup::{self, Backup, Contents, Taken},
};
use tarn_store::Location;

use crate::{Misconfigured, data_dir::DataDir};

const DONE_IN_PART: u8 = 3;
const PATHS_NAMED: usize = 10;
/// The ids of the client options that choose or reach a server.
const SERVER_OPTIONS: [&str; 5] = ["url", "context", "metalake", "token", "ca_cert"];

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

    /// Nothing for PostgreSQL, whose URL may hold a password.
    fn sqlite_file(&self) -> Result<Option<PathBuf>, Misconfigured> {
        let find = || DataDir::find(self.data_dir.as_deref()).map(|data_dir| data_dir.database());
        self.database_url.is_none().then(find).transpose()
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

/// Keeps out of their help the options that both commands refuse.
pub fn with_own_help(root: Command) -> Command {
    let refused = root.get_arguments().filter(|flag| SERVER_OPTIONS.contains(&flag.get_id().as_str()));
    let hidden: Vec<Arg> = refused.map(|flag| flag.clone().hide(true)).collect();
    let hide = |command: Command| command.args(&hidden);
    root.mut_subcommand("backup", hide).mut_subcommand("restore", hide)
}

/// Variables are let through, since a shell may have them set for other commands.
pub fn check_names_no_server(matches: &ArgMatches) -> Result<(), Misconfigured> {
    let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    let Some(id) = SERVER_OPTIONS.into_iter().find(is_given) else { return Ok(()) };
    Err(Misconfigured(format!(
        "--{} does not apply: backup and restore open the store themselves and take every metalake; \
         give --data-dir or --database-url",
        id.replace('_', "-")
    )))
}

fn print(format: Format, sentence: &str, facts: &Value) -> anyhow::Result<()> {
    if format == Format::Table {
        _ = writeln!(std::io::stdout(), "{sentence}");
        return Ok(());
    }
    match format.value(facts) {
        Ok(()) | Err(Failure::OutputClosed) => Ok(()),
        Err(problem) => bail!("{problem}"),
    }
}

fn store_name(sqlite_file: Option<&Path>) -> String {
    sqlite_file.map_or("PostgreSQL".into(), |path| path.display().to_string())
}

/// What both commands tell scripts.
fn facts(file: &Path, sqlite_file: Option<&Path>, contents: &Contents) -> Value {
    json!({
        "file": file.display().to_string(),
        "store": if sqlite_file.is_some() { "sqlite" } else { "postgres" },
        "store_path": sqlite_file.map(|path| path.display().to_string()),
        "create_time": contents.create_time,
        "row_count": contents.rows,
        "file_count": contents.files,
        "missing_folder_count": contents.missing_folders,
    })
}

fn status(contents: &Contents) -> ExitCode {
    if contents.missing_folders == 0 { ExitCode::SUCCESS } else { ExitCode::from(DONE_IN_PART) }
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

fn report(format: Format, taken: &Taken, file: &Path, sqlite_file: Option<&Path>) -> anyhow::Result<()> {
    let listed =
        |paths: &[PathBuf]| -> Value { paths.iter().map(|path| path.display().to_string()).collect() };
    let mut all = facts(file, sqlite_file, &taken.contents);
    all["missing_folders"] = listed(&taken.missing);
    all["skipped_paths"] = listed(&taken.skipped);
    all["elsewhere_count"] = taken.elsewhere.into();
    let store = store_name(sqlite_file);
    let sentence = format!("Wrote {} from {store} with {}.", file.display(), described(&taken.contents));
    print(format, &sentence, &all)?;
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
    Ok(())
}

pub async fn back_up(flags: BackupFlags, format: Format) -> anyhow::Result<ExitCode> {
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
    report(format, &taken, &flags.file, flags.store.sqlite_file()?.as_deref())?;
    Ok(status(&taken.contents))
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

/// An empty database would keep a server from generating its master key there.
fn discard_unless_filled(data_dir: &DataDir) {
    // Another process may have filled it meanwhile.
    let identity = Location::sqlite(&data_dir.database()).snapshot().and_then(|mut tx| tx.identity());
    if !matches!(identity, Ok(Some(_))) {
        data_dir.remove_database();
    }
}

pub async fn restore(flags: RestoreFlags, format: Format) -> anyhow::Result<ExitCode> {
    check_is_no_stream(&flags.file)?;
    let (postgres, data_dir) = (flags.store.postgres()?, flags.store.data_dir()?);
    let opened = Backup::open(&flags.file).map_err(failure)?;
    let key = master_key(flags.master_key, data_dir.as_ref())?;
    let with_new_database =
        data_dir.as_ref().filter(|it| postgres.is_none() && it.database().symlink_metadata().is_err());
    let create = || DataDir::create(flags.store.data_dir.as_deref());
    let store = match postgres {
        Some(postgres) => postgres,
        None => Location::sqlite(&create()?.private_database()?),
    };
    let path = data_dir.is_some().then(create).transpose()?.map(|created| created.path().to_owned());
    let restored = opened.restore(store, path, key).await;
    if let (Err(_), Some(data_dir)) = (&restored, with_new_database) {
        discard_unless_filled(data_dir);
    }
    let (contents, sqlite_file) = (restored.map_err(failure)?, flags.store.sqlite_file()?);
    let sentence = format!("Restored {}, into {}.", described(&contents), store_name(sqlite_file.as_deref()));
    print(format, &sentence, &facts(&flags.file, sqlite_file.as_deref(), &contents))?;
    if contents.missing_folders > 0 {
        _ = writeln!(
            std::io::stderr(),
            "warning: the backup lacks {} of tables, artifacts or filesets, not found when it was taken; \
             their paths may still lead into the old data directory",
            counted(contents.missing_folders, "folder")
        );
    }
    _ = writeln!(std::io::stderr(), "Start `tarn serve` on this store, with the same master key.");
    Ok(status(&contents))
}
