//! The store's disk fills up. It is a small tmpfs, in a mount namespace that ends with its process.

use std::{
    env,
    fs::{self, File, Permissions},
    io::{ErrorKind, Write},
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    path::{Path, PathBuf},
    process::Command,
};

use fastrand::Rng;
use tarn_client::Error;
use tarn_proto::RunState;
use tarn_test_support::{RealServer, Setup, Tarn, run_sql};

use super::{
    SHORT_LEASE, dice,
    ledger::{FRESH_NAMES, Ledger},
    load::assert_blames_the_store,
    process::{MIB, assert_not_ready, is_ready, until_ready, variables_of},
    runs, sized,
    source::Source,
    summarize,
};
use crate::setup;

const REASON: &str = "STORE_FULL";
const WORDS: &str = "disk is full";
/// Far more than fit in what the store has already been given.
const MOST_WRITES: usize = 20_000;

/// The same program and arguments, with a tmpfs on `folder`. It keeps its process id.
fn with_small_disk(folder: &Path, inner: &Command) -> Command {
    fs::create_dir(folder).unwrap();
    let (owner, mut command) = (fs::metadata(folder).unwrap(), Command::new("unshare"));
    let mut script = String::from(r#"mount -t tmpfs -o size=64m tarn "$0" && exec"#);
    if owner.uid() != 0 {
        // Only root may mount, and PostgreSQL refuses to run as root.
        command.arg("--map-root-user");
        script += &format!(" unshare --map-user={} --map-group={}", owner.uid(), owner.gid());
    }
    script += r#" "$@""#;
    command.args(["--mount", "sh", "-c", script.as_str()]).arg(folder);
    command.arg(inner.get_program()).args(inner.get_args());
    command
}

/// The path by which other processes reach a folder as this one sees it.
fn as_seen_by(pid: u32, folder: &Path) -> PathBuf {
    format!("/proc/{pid}/root{}", folder.display()).into()
}

/// A server whose store is on a small disk.
struct Cramped {
    tarn: Tarn,
    disk: PathBuf,
    _postgres: Option<RealServer>,
}

impl Cramped {
    async fn on_sqlite(setup: Setup) -> Self {
        let serve = setup.serve(&SHORT_LEASE);
        let mut command = with_small_disk(&setup.data_dir(), &serve);
        command.env_clear().envs(variables_of(&serve)).env("PATH", env::var_os("PATH").unwrap());
        let tarn = setup.launch(command).await;
        Self { disk: as_seen_by(tarn.pid(), &setup.data_dir()), tarn, _postgres: None }
    }

    /// Only Tarn's tables are on the disk. PostgreSQL stops when its write-ahead log cannot grow.
    async fn on_postgres(mut setup: Setup) -> Self {
        fs::set_permissions(setup.home(), Permissions::from_mode(0o755)).unwrap();
        let folder = setup.home().join("disk");
        let postgres = RealServer::start_through("postgres", |launcher| with_small_disk(&folder, &launcher));
        let disk = as_seen_by(postgres.launcher_pid(), &folder);
        let server_user = fs::metadata(postgres.get("ca_cert")).unwrap().uid();
        fs::create_dir(disk.join("tables")).unwrap();
        chown(disk.join("tables"), Some(server_user), None).unwrap();

        let url = postgres.get("url");
        run_sql(&url, &format!("CREATE TABLESPACE small LOCATION '{}/tables'", folder.display())).await;
        run_sql(&url, "ALTER DATABASE postgres SET default_tablespace = small").await;
        setup.database_url = Some(url);
        Self { tarn: setup.start(&SHORT_LEASE).await, disk, _postgres: Some(postgres) }
    }

    /// Leaves a random few pages, so that the store runs out in the middle of a transaction.
    fn fill(&self, dice: &mut Rng) {
        let (mut ballast, block) = (File::create(self.disk.join("ballast")).unwrap(), vec![0_u8; MIB]);
        let error =
            (0..64).find_map(|_| ballast.write_all(&block).err()).expect("the disk is not the small one");
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - dice.u64(..256 << 10)).unwrap();
    }

    fn free(&self) {
        fs::remove_file(self.disk.join("ballast")).unwrap();
    }
}

async fn write_until_refused(tarn: &Tarn, ledger: &Ledger) -> Error {
    let client = tarn.client();
    for _ in 0..MOST_WRITES {
        if let Err(error) = ledger.write(&client).await {
            return error;
        }
    }
    panic!("{MOST_WRITES} writes were acknowledged on a full disk");
}

async fn go_through_a_full_disk(cramped: &Cramped, dice: &mut Rng) {
    let (tarn, mut source) = (&cramped.tarn, Source::new("shop", 60).await);
    let ledger = Ledger::open(tarn, FRESH_NAMES).await;
    ledger.write_many(tarn, 10).await;
    source.save(tarn).await;
    source.assert_discovered(tarn).await;
    assert!(is_ready(tarn).await);

    source.change();
    source.slow_down();
    let run = runs::begin(tarn, source.name).await;
    cramped.fill(dice);
    assert_blames_the_store(&write_until_refused(tarn, &ledger).await, REASON, WORDS);
    assert_not_ready(tarn, REASON).await;
    // Reads are still served, and do not make the server think itself well.
    ledger.assert_kept(tarn).await;
    assert_not_ready(tarn, REASON).await;

    cramped.free();
    until_ready(tarn).await;
    ledger.write_many(tarn, 10).await;
    ledger.assert_kept(tarn).await;
    let run = runs::ended(tarn, &run).await;
    if run.state() == RunState::Succeeded {
        source.assert_indexed(tarn).await;
    } else {
        assert!(run.message.contains(WORDS), "{run:#?}");
    }
    source.unity.heal();
    source.assert_discovered(tarn).await;
}

#[tokio::test]
#[ignore = "needs a mount namespace"]
async fn writes_fail_clearly_and_resume_once_there_is_room() {
    let (mut dice, rounds) = (dice("the room that is left"), sized(1, 10));
    for round in 1..=rounds {
        let setup = setup().await;
        let cramped = if setup.database_url.is_some() {
            Cramped::on_postgres(setup).await
        } else {
            Cramped::on_sqlite(setup).await
        };
        go_through_a_full_disk(&cramped, &mut dice).await;
        if round == rounds {
            let result = "clear errors, not ready, reads served, recovered unaided; no write lost";
            summarize(&cramped.tarn.setup, "full disk (tmpfs)", &rounds.to_string(), result);
        }
    }
}
