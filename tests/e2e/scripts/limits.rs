//! A script is stopped, with all that it has started.

use std::time::Duration;

use serde_json::{Value, json};
use tarn_test_support::{Tarn, signal};
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
    time::timeout,
};

use super::{fails, flow_file, log_of, python};
use crate::{setup, start_with_worker};

/// Only keeps a broken build from hanging.
const PATIENCE: Duration = Duration::from_secs(120);

/// A process that has left its group and its parent holds a connection to the test for as long as it lives.
fn with_stray_process(listener: &TcpListener, then: &str) -> Value {
    let port = listener.local_addr().unwrap().port();
    let code = format!(
        r#"
import os, socket, time
line = socket.create_connection(("127.0.0.1", {port}))
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        time.sleep(600)
    os._exit(0)
os.wait()
line.sendall(b"!")
{then}
"#
    );
    python("p", &code)
}

async fn started(listener: &TcpListener) -> TcpStream {
    let (mut line, _) = timeout(PATIENCE, listener.accept()).await.unwrap().unwrap();
    assert_eq!(line.read_u8().await.unwrap(), b'!');
    line
}

async fn assert_all_die(mut line: TcpStream) {
    assert_eq!(timeout(PATIENCE, line.read(&mut [0])).await.expect("a process lives on").unwrap(), 0);
}

async fn start_run(tarn: &Tarn, name: &str, node: Value) -> Value {
    tarn.cli(&["flow", "register", &flow_file(tarn, name, &[node])]).await.exits(0);
    let item = format!("metalakes/default/catalogs/General/schemas/default/flows/{name}");
    tarn.call("RunService/StartRun", json!({"item": item})).await.unwrap()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn no_process_outlives_an_end_a_cancel_or_the_worker() {
    let (tarn, listener) = (start_with_worker().await, TcpListener::bind("127.0.0.1:0").await.unwrap());

    log_of(&tarn, "ends", with_stray_process(&listener, "")).await;
    assert_all_die(started(&listener).await).await;

    let run = start_run(&tarn, "cancelled", with_stray_process(&listener, "time.sleep(600)")).await;
    let line = started(&listener).await;
    tarn.call("RunService/CancelRun", json!({"name": run["name"]})).await.unwrap();
    assert_all_die(line).await;

    start_run(&tarn, "orphaned", with_stray_process(&listener, "time.sleep(600)")).await;
    let line = started(&listener).await;
    signal(tarn.worker_pid().unwrap(), "KILL");
    assert_all_die(line).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn each_limit_fails_the_node_and_spares_the_worker() {
    let flags = ["--script-memory-mib", "100", "--script-output-mib", "2"];
    let tarn = setup().await.with_worker().start(&flags).await;
    let slow = json!({"id": "p", "python": {"code": "import time; time.sleep(600)", "timeout_seconds": 1}});
    fails(&tarn, "slow", slow, "time limit of 1 s").await;
    let worker = tarn.worker_pid().unwrap();

    // Neither process is over the limit by itself.
    let greedy = "import os, time\nos.fork()\nheld = b'x' * (70 << 20)\ntime.sleep(600)";
    fails(&tarn, "greedy", python("p", greedy), "memory limit of 100 MiB").await;
    for (name, code) in [
        ("one_file", "flow.publish('big', bytes(3 << 20))"),
        ("many_files", "for n in range(3):\n    open(str(n), 'wb').write(bytes(1 << 20))"),
        ("loud", "while True:\n    print('x' * 1000)"),
    ] {
        let log = fails(&tarn, name, python("p", code), "output limit of 2 MiB").await;
        assert!(log.len() < 20_000, "{}", log.len());
    }
    assert_eq!(log_of(&tarn, "modest", python("p", "print('fine')")).await, "fine\n");
    assert_eq!(tarn.worker_pid(), Some(worker));
}
