//! The store's PostgreSQL server restarts, crashes, or stops answering.

use std::sync::Arc;

use fastrand::Rng;
use tarn_proto::Run;
use tarn_test_support::{Harm, Moment, RealServer, Relay, Setup, Tarn};

use super::{
    SHORT_LEASE, dice,
    ledger::{FEW_NAMES, Ledger},
    load::{Load, assert_blames_the_store},
    process::{assert_not_ready, until_ready},
    runs, setup_on, sized, sleep_up_to,
    source::Source,
    summarize,
};

const REASON: &str = "STORE_UNAVAILABLE";

/// One server, which lasts through all the outages of a test.
struct Survivor {
    tarn: Tarn,
    ledger: Arc<Ledger>,
    source: Source,
    dice: Rng,
    resumed_runs: usize,
}

impl Survivor {
    async fn start(setup: &Setup) -> Self {
        let (tarn, source) = (setup.start(&SHORT_LEASE).await, Source::new("shop", 60).await);
        source.slow_down();
        source.save(&tarn).await;
        let ledger = Ledger::open(&tarn, FEW_NAMES).await;
        Self { tarn, ledger, source, dice: dice("the outages"), resumed_runs: 0 }
    }

    /// Returns at a random moment in a run and among writes.
    async fn get_busy(&mut self) -> (Run, Load) {
        self.source.change();
        let run = runs::begin(&self.tarn, self.source.name).await;
        let load = Load::of_writes(&self.tarn, &self.ledger);
        sleep_up_to(300, &mut self.dice).await;
        (run, load.unbroken().await)
    }

    async fn assert_fails_clearly(&self, load: Load) {
        let client = self.tarn.client();
        let (mut errors, write, read, ()) = tokio::join!(
            load.stop(),
            self.ledger.write(&client),
            client.search_best("amber", "", false, 1),
            assert_not_ready(&self.tarn, REASON)
        );
        errors.extend([write.unwrap_err(), read.unwrap_err()]);
        for error in &errors {
            assert_blames_the_store(error, REASON, "database");
        }
    }

    async fn assert_recovers(&mut self, run: &Run) {
        until_ready(&self.tarn).await;
        self.resumed_runs += usize::from(runs::succeeded(&self.tarn, run).await.attempt > 1);
        self.source.assert_indexed(&self.tarn).await;
        self.ledger.assert_kept(&self.tarn).await;
        self.ledger.write_many(&self.tarn, 5).await;
    }

    fn summarize(&self, fault: &str, outages: usize) {
        let (kept, resumed) = (self.ledger.acknowledged(), self.resumed_runs);
        let result =
            format!("clear errors, not ready, recovered unaided; {kept} writes kept, {resumed} runs resumed");
        summarize(&self.tarn.setup, fault, &outages.to_string(), &result);
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn service_resumes_after_a_restart_or_a_crash() {
    let mut postgres = RealServer::start("postgres", &[]);
    let mut survivor = Survivor::start(&setup_on(&postgres).await).await;
    let outages = sized(2, 20);
    // A fast shutdown, and an immediate one, which loses what was not yet in the write-ahead log.
    for signal in ["INT", "QUIT"].into_iter().cycle().take(outages) {
        let (run, load) = survivor.get_busy().await;
        postgres.pause(signal).await;
        survivor.assert_fails_clearly(load).await;
        postgres.resume().await;
        survivor.assert_recovers(&run).await;
    }
    survivor.summarize("PostgreSQL restarts or crashes", outages);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn service_resumes_after_a_silence() {
    let postgres = RealServer::shared("postgres");
    let address = format!("{}:{}", postgres.get("host"), postgres.get("port"));
    let (mut setup, relay) = (setup_on(postgres).await, Relay::start(&address).await);
    setup.database_url = setup.database_url.take().map(|url| url.replace(&address, &relay.address));
    let mut survivor = Survivor::start(&setup).await;
    let outages = sized(1, 5);
    for _ in 0..outages {
        let (run, load) = survivor.get_busy().await;
        relay.harm_from(Moment::AfterBytes(0), Harm::Stall);
        survivor.assert_fails_clearly(load).await;
        relay.heal();
        survivor.assert_recovers(&run).await;
    }
    survivor.summarize("PostgreSQL stops answering", outages);
}
