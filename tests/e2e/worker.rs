//! The worker as an operator sees it: missing, started on demand, killed, and busy.

mod pool;
mod uploads;

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use futures::{StreamExt, channel::mpsc, stream};
use serde_json::json;
use tarn_proto::{WriteMode, WriteTableRequest, WriteTableResponse};
use tarn_test_support::{Refusal, Setup, TOKEN, Tarn, is_running, signal};
use tokio::task::JoinHandle;
use tonic::{Response, Status};

use crate::{eventually, server::failed_start, setup, start, start_with_worker};

const TABLE: &str = "metalakes/default/catalogs/General/schemas/default/tables/numbers";

fn first_part(data: &str, last: bool) -> WriteTableRequest {
    WriteTableRequest {
        name: TABLE.into(),
        mode: WriteMode::Append.into(),
        file_name: "numbers.csv".into(),
        data: data.into(),
        last,
        ..WriteTableRequest::default()
    }
}

/// A small write, which takes one job.
async fn append(tarn: &Tarn) -> Result<(), Refusal> {
    // The data is `n\n1\n`.
    let request = json!({"name": TABLE, "mode": "WRITE_MODE_APPEND", "file_name": "n.csv", "data": "bgoxCg==", "last": true});
    tarn.call("TableService/WriteTable", request).await.map(|_| ())
}

async fn row_count(tarn: &Tarn) -> u64 {
    let counted = tarn.cli(&["sql", "SELECT count(*) AS n FROM numbers", "-o", "json"]).await;
    counted.exits(0).json()[0]["n"].as_u64().unwrap()
}

fn job_folders(setup: &Setup) -> Vec<PathBuf> {
    let entries = setup.scratch_folders().into_iter().filter_map(|scratch| fs::read_dir(scratch).ok());
    entries.flatten().flatten().map(|entry| entry.path()).collect()
}

/// An upload that has begun, and that keeps its job until it is told to end.
struct Upload {
    rest: mpsc::UnboundedSender<WriteTableRequest>,
    reply: JoinHandle<Result<WriteTableResponse, Status>>,
}

impl Upload {
    async fn begin(tarn: &Tarn) -> Self {
        let (before, mut tables) = (job_folders(&tarn.setup), tarn.client().tables());
        let (rest, later) = mpsc::unbounded();
        let parts = stream::iter([first_part("n\n1\n", false)]).chain(later);
        let reply = tokio::spawn(async move { tables.write_table(parts).await.map(Response::into_inner) });
        let is_new_upload = |folder: &PathBuf| !before.contains(folder) && folder.join("1.upload").exists();
        eventually("the upload reaches a worker", async || {
            job_folders(&tarn.setup).iter().any(is_new_upload)
        })
        .await;
        Self { rest, reply }
    }

    async fn finish(self) -> Result<WriteTableResponse, Status> {
        let last = WriteTableRequest { data: "2\n".into(), last: true, ..WriteTableRequest::default() };
        self.rest.unbounded_send(last).unwrap();
        self.reply.await.unwrap()
    }
}

#[tokio::test]
async fn without_a_worker_its_calls_say_how_to_install_one_and_the_rest_works() {
    let tarn = start().await;
    let refusal = append(&tarn).await.unwrap_err();
    assert_eq!((refusal.status.as_str(), refusal.reason.as_str()), ("FAILED_PRECONDITION", "WORKER_MISSING"));
    tarn.cli(&["sql", "SELECT 1"]).await.exits(1).saying("--no-worker").saying("cargo install");
    tarn.run("catalog create ml --type model").await.exits(0);
}

#[tokio::test]
async fn wrong_worker_flags_are_refused_at_the_start() {
    let setup = setup().await;
    for (flags, complaint) in [
        ("--worker-path nowhere", "--worker-path nowhere is not a file"),
        ("--worker-url http://127.0.0.1:8091", "--worker-token"),
        ("--worker-url 127.0.0.1:8091 --worker-token t", "http://HOST:PORT"),
        ("--worker-url http://127.0.0.1:8091 --worker-token=", "printable ASCII"),
        ("--worker-url https://127.0.0.1:8091 --worker-token t --worker-ca-cert none.pem", "none.pem"),
        ("--max-jobs 0", "--max-jobs"),
    ] {
        let mut command = setup.serve(&flags.split(' ').collect::<Vec<_>>());
        command.env_remove("TARN_NO_WORKER");
        failed_start(command).await.exits(2).saying(complaint);
    }
}

#[tokio::test]
async fn a_program_that_is_no_worker_fails_only_the_calls_that_need_one() {
    let setup = setup().await;
    fs::write(setup.files().join("notes.txt"), "not a program").unwrap();
    let mut command = setup.serve(&["--worker-path", "notes.txt"]);
    command.env_remove("TARN_NO_WORKER");
    let tarn = setup.launch(command).await;
    assert_eq!(append(&tarn).await.unwrap_err().reason, "WORKER_UNAVAILABLE");
    assert!(tarn.log().contains("notes.txt"), "{}", tarn.log());
    tarn.run("metalake list").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_worker_that_is_installed_later_is_found_on_the_path() {
    let worker = setup().await.with_worker().worker_program();
    let alone = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("alone-{}", fastrand::u64(..)));
    fs::create_dir_all(&alone).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_tarn"), alone.join("tarn")).unwrap();
    let setup = Setup::new(alone.join("tarn").to_str().unwrap()).await;
    let mut command = setup.serve(&[]);
    command.env_remove("TARN_NO_WORKER").env("PATH", setup.files());
    let tarn = setup.launch(command).await;
    fs::remove_dir_all(alone).unwrap();

    let refusal = append(&tarn).await.unwrap_err();
    assert!(refusal.reason == "WORKER_MISSING" && refusal.message.contains("cargo install"), "{refusal:?}");
    symlink(worker, setup.files().join("tarn-worker")).unwrap();
    append(&tarn).await.unwrap();
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn one_worker_starts_on_demand_knows_no_secret_and_ends_with_the_server() {
    let setup = setup().await.with_worker();
    let mut command = setup.serve(&[]);
    command.envs([("AWS_SECRET_ACCESS_KEY", "dummy-cloud-key"), ("OTHER", "dummy-other")]);
    let mut tarn = setup.launch(command).await;
    assert_eq!(tarn.worker_pid(), None);

    let query = ["sql", "SELECT 1"];
    let queries = futures::future::join_all((0..3).map(|_| tarn.cli(&query))).await;
    assert!(queries.iter().all(|query| query.status == 0), "{queries:?}");
    assert_eq!(tarn.log().matches("started a worker").count(), 1);
    let pid = tarn.worker_pid().unwrap();
    let shown = |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let visible = shown("cmdline") + &shown("environ");
    for secret in [TOKEN, "dummy-cloud-key", "dummy-other", "TARN_", "--token"] {
        assert!(!visible.contains(secret), "the worker was given {secret}");
    }
    eventually("the jobs' folders are gone", async || job_folders(&setup).is_empty()).await;

    assert_eq!(tarn.stop().await, Some(0));
    eventually("the worker ends", async || !is_running(pid)).await;
    assert_eq!(setup.scratch_folders(), Vec::<PathBuf>::new());
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_killed_worker_fails_only_its_job_and_no_kill_leaves_files() {
    let tarn = start_with_worker().await;
    let setup = tarn.setup.clone();
    append(&tarn).await.unwrap();
    let (upload, first) = (Upload::begin(&tarn).await, tarn.worker_pid().unwrap());
    signal(first, "KILL");
    let status = upload.reply.await.unwrap().unwrap_err();
    assert!(
        status.code() == tonic::Code::Unavailable && status.message().contains("worker stopped"),
        "{status:?}"
    );
    eventually("the server removes its folder", async || setup.scratch_folders().is_empty()).await;
    assert_eq!(row_count(&tarn).await, 1);

    let (_upload, second) = (Upload::begin(&tarn).await, tarn.worker_pid().unwrap());
    drop(tarn);
    eventually("the worker follows its server", async || !is_running(second)).await;
    assert_eq!(setup.scratch_folders(), Vec::<PathBuf>::new());

    // Stopped first, the server cannot clean up after its worker.
    let tarn = setup.start(&[]).await;
    let (_upload, third) = (Upload::begin(&tarn).await, tarn.worker_pid().unwrap());
    tarn.signal("STOP");
    signal(third, "KILL");
    drop(tarn);
    eventually("the worker is dead", async || !is_running(third)).await;
    let left = setup.scratch_folders().pop().unwrap();
    let tarn = setup.start(&[]).await;
    assert_eq!(row_count(&tarn).await, 1);
    eventually("the next worker sweeps up", async || !left.exists()).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn jobs_past_the_limit_wait_or_are_refused_and_a_cancelled_one_makes_room() {
    let setup = setup().await.with_worker();
    let impatient = setup.start(&["--max-jobs", "1", "--job-wait-seconds", "0"]).await;
    let upload = Upload::begin(&impatient).await;
    let refusal = append(&impatient).await.unwrap_err();
    assert_eq!((refusal.status.as_str(), refusal.reason.as_str()), ("RESOURCE_EXHAUSTED", "WORKER_BUSY"));
    assert_eq!(upload.finish().await.unwrap().rows_added, 2);
    drop(impatient);

    let tarn = setup.start(&["--max-jobs", "1"]).await;
    let upload = Upload::begin(&tarn).await;
    let cut_off = async move {
        drop(upload.rest);
        upload.reply.await.unwrap()
    };
    let (waited, cut_off) = tokio::join!(append(&tarn), cut_off);
    waited.unwrap();
    cut_off.unwrap_err();
    assert_eq!(row_count(&tarn).await, 3);
}
