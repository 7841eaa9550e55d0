//! Timing runs, and printing figures beside their targets.

use std::time::Instant;

use futures::TryStreamExt;
use tarn_proto::{
    AssetCounts, Ingestion, IngestionSource, RunState, StartRunRequest, UpdateIngestionRequest,
};
use tarn_test_support::{Setup, Tarn};

const INGESTION: &str = "bench";

/// A server on a new store.
pub struct Subject(pub Tarn);

impl Subject {
    /// With one saved ingestion, which [`Self::discover`] runs.
    pub async fn new(source: IngestionSource) -> Self {
        let subject = Self(Setup::new(env!("CARGO_BIN_EXE_tarn")).await.start(&[]).await);
        subject.save(INGESTION, source).await;
        subject
    }

    pub async fn save(&self, ingestion: &str, source: IngestionSource) {
        let client = self.0.client();
        let ingestion = Ingestion {
            name: client.ingestion_name(ingestion),
            sources: vec![source],
            ..Ingestion::default()
        };
        client
            .ingestions()
            .update_ingestion(UpdateIngestionRequest { ingestion: Some(ingestion), allow_missing: true })
            .await
            .unwrap();
    }

    pub async fn discover(&self) -> (f64, AssetCounts) {
        self.run(INGESTION).await
    }

    /// Seconds from asking for a run until hearing that it succeeded.
    pub async fn run(&self, ingestion: &str) -> (f64, AssetCounts) {
        let (client, started) = (self.0.client(), Instant::now());
        let request =
            StartRunRequest { item: client.ingestion_name(ingestion), ..StartRunRequest::default() };
        let run = client.runs().start_run(request).await.unwrap();
        let updates: Vec<_> = client.follow_run(&run.get_ref().name).try_collect().await.unwrap();
        let (seconds, ended) = (started.elapsed().as_secs_f64(), updates.last().unwrap());
        assert_eq!(ended.state(), RunState::Succeeded, "{ended:?}");
        (seconds, ended.counts.unwrap())
    }

    /// Linux only.
    pub fn peak_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.pid())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

pub async fn seconds(work: impl Future<Output = ()>) -> f64 {
    let started = Instant::now();
    work.await;
    started.elapsed().as_secs_f64()
}

/// The median of each figure over the turns. A turn takes every figure, so drift hits them alike.
pub async fn medians<const N: usize>(turns: usize, mut turn: impl AsyncFnMut() -> [f64; N]) -> [f64; N] {
    let mut taken = Vec::new();
    for _ in 0..turns {
        taken.push(turn().await);
        eprintln!("turn {} of {turns}: {:.2?}", taken.len(), taken[taken.len() - 1]);
    }
    std::array::from_fn(|figure| {
        taken.sort_by(|left, right| left[figure].total_cmp(&right[figure]));
        taken[turns / 2][figure]
    })
}

pub fn show(what: &str, value: f64, unit: &str) {
    println!("{what:<58}{value:>9.2} {unit}");
}

pub fn at_most(what: &str, value: f64, unit: &str, target: f64) {
    show(
        what,
        value,
        &format!("{unit:<3} target at most {target}: {}", if value <= target { "met" } else { "MISSED" }),
    );
}

pub fn at_least(what: &str, value: f64, unit: &str, target: f64) {
    show(
        what,
        value,
        &format!("{unit:<3} target at least {target}: {}", if value >= target { "met" } else { "MISSED" }),
    );
}
