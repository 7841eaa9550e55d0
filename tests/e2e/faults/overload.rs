//! Far more calls, and far more bytes, than the server takes.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use tarn_client::{Client, Code};
use tarn_test_support::{TOKEN, Tarn};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{
    ledger::{FRESH_NAMES, Ledger, was_shed},
    process::{MIB, is_ready, memory, metric},
    sized, summarize,
};
use crate::{eventually, setup};

const CAPACITY: [&str; 2] = ["--max-calls", "16"];
const CALLERS: usize = 128;
const WRITES_EACH: usize = 5;
const BODY: usize = 6 * MIB;
/// A quarter of what one wave offers. The capacity allows 32 MiB of bodies, and each connection has a buffer.
const MOST_GROWTH: usize = CALLERS * BODY / 4;

/// Gives how many of its writes were shed. The others must succeed.
async fn write_in_the_crowd(client: &Client, ledger: &Ledger) -> usize {
    let mut shed = 0;
    for _ in 0..WRITES_EACH {
        if let Err(error) = ledger.write(client).await {
            assert!(error.code == Code::ResourceExhausted && was_shed(&error), "{error:#?}");
            shed += 1;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
    shed
}

/// Sends all but the last byte, so that the server must hold the request or refuse it. Nothing comes
/// back if it has hung up.
async fn offer(tarn: &Tarn, request: &[u8]) -> Option<TcpStream> {
    let mut socket = TcpStream::connect(tarn.url.trim_start_matches("http://")).await.unwrap();
    socket.write_all(&request[..request.len() - 1]).await.ok()?;
    Some(socket)
}

/// The reply's status. A refused sender that takes too long is cut off, and may get none.
async fn finish(mut socket: TcpStream) -> Option<String> {
    _ = socket.write_all(b" ").await;
    let mut start = [0_u8; 12];
    socket.read_exact(&mut start).await.ok()?;
    Some(String::from_utf8_lossy(&start).trim_start_matches("HTTP/1.1 ").to_owned())
}

#[tokio::test]
async fn load_past_the_capacity_is_shed_in_bounded_memory() {
    let tarn = setup().await.start(&CAPACITY).await;
    let (ledger, client) = (Ledger::open(&tarn, FRESH_NAMES).await, tarn.client());
    ledger.write_many(&tarn, 10).await;
    let mut request = format!(
        "POST /tarn.v1.MetalakeService/ListMetalakes HTTP/1.1\r\nhost: localhost\r\n\
         authorization: Bearer {TOKEN}\r\ncontent-length: {BODY}\r\n\r\n"
    )
    .into_bytes();
    request.resize(request.len() + BODY, b' ');

    let (waves, peak_before, mut shed) = (sized(1, 20), memory(&tarn, "VmHWM"), 0);
    for _ in 0..waves {
        let served_before = ledger.acknowledged();
        let crowd = join_all((0..CALLERS).map(|_| write_in_the_crowd(&client, &ledger)));
        let (shed_of_each, is_ready_meanwhile) = tokio::join!(crowd, is_ready(&tarn));
        shed += shed_of_each.into_iter().sum::<usize>();
        assert!(is_ready_meanwhile && ledger.acknowledged() > served_before);

        let held = join_all((0..CALLERS).map(|_| offer(&tarn, &request))).await;
        assert!(is_ready(&tarn).await);
        let statuses = join_all(held.into_iter().flatten().map(finish)).await;
        assert_eq!(BTreeSet::from_iter(statuses.iter().flatten().map(String::as_str)), ["200", "429"].into());
        eventually("the wave has passed", async || {
            metric(&tarn, r#"tarn_in_flight{limit="calls"}"#).await == 0
        })
        .await;
    }
    let growth = memory(&tarn, "VmHWM").saturating_sub(peak_before);
    assert!(growth < MOST_GROWTH, "the peak of memory grew by {} MiB", growth / MIB);
    assert!(shed > 0 && metric(&tarn, r#"tarn_shed_total{limit="bytes"}"#).await > 0);
    ledger.write_many(&tarn, 10).await;
    ledger.assert_kept(&tarn).await;

    let how_often = format!("{waves} waves of {CALLERS} callers and {} MiB", CALLERS * BODY / MIB);
    let result = format!("{shed} writes shed without a trace; peak memory grew by {} MiB", growth / MIB);
    summarize(&tarn.setup, "load past a capacity of 16 calls", &how_often, &result);
}
