//! A relay between Tarn and each kind of source.

use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use tarn_proto::{Properties, Run, RunState};
use tarn_test_support::{
    Export, Harm, Moment, RealServer, Relay, Tarn,
    unity::{FakeUnity, Flavor},
};

use super::{
    METALAKE, dice,
    ledger::{FEW_NAMES, Ledger},
    process::metric,
    runs, sized,
    source::Source,
    summarize,
};
use crate::{
    contract::servers::{mysql_settings, properties, put_in_bucket, s3_settings, source, uri_of},
    estate::{asset, fill},
    eventually, start,
};

/// The catalog that reaches the source through the relay, and its ingestion.
const FAR: &str = "far";
/// The catalog that reaches the same source directly.
const NEAR: &str = "near";
/// Real servers are shared, so this starts the name of all that these tests put there.
const OWN: &str = "faults";
const ASSETS: usize = 12;
/// More than a connection's `concurrency`, and than the store has readers.
const STALLED_CALLS: usize = 20;
/// Values of `timeout_seconds`: one that is never reached, and one that ends a stall.
const PATIENT: u32 = 600;
const IMPATIENT: u32 = 2;

/// A call that has to ask the source.
enum LiveCall {
    Assets { schema: &'static str, kind: &'static str },
    Files,
}

/// What a run without a fault gives. The source does not change, so every run must leave this export.
struct Truth {
    export: Export,
    stored: u64,
}

struct Proxied {
    tarn: Tarn,
    relay: Relay,
    provider: &'static str,
    /// They lead to the relay.
    settings: Properties,
    /// The other keys of the ingestion's source.
    keys: Value,
    live_call: LiveCall,
}

/// Starts a relay to the one address in the settings, and gives settings that lead to it.
async fn relay_for(direct: &Properties) -> (Relay, Properties) {
    let (_, rest) = direct.values().find_map(|value| value.split_once("127.0.0.1:")).unwrap();
    let address = format!("127.0.0.1:{}", rest.chars().take_while(char::is_ascii_digit).collect::<String>());
    let relay = Relay::start(&address).await;
    let settings = direct.iter().map(|(key, value)| (key.clone(), value.replace(&address, &relay.address)));
    let settings: Properties = settings.collect();
    (relay, settings)
}

impl Proxied {
    async fn catalog(provider: &'static str, direct: Properties) -> Self {
        let (schema, kind) = if provider == "kafka" { ("default", "TOPIC") } else { (OWN, "TABLE") };
        let columns: &[(&str, &str)] = if provider == "kafka" { &[] } else { &[("id", "int"), ("n", "int")] };
        let assets: Vec<Value> =
            (0..ASSETS).map(|number| asset(kind, &format!("{OWN}_{number}"), columns)).collect();
        let tarn = start().await;
        fill(&tarn, NEAR, provider, &direct, schema, &assets).await;
        let (relay, settings) = relay_for(&direct).await;
        let keys = json!({"catalog": FAR, "filter": {"include": [format!(r"^{FAR}\.{schema}\.{OWN}_")]}});
        Self { tarn, relay, provider, settings, keys, live_call: LiveCall::Assets { schema, kind } }
    }

    /// No retry hides a fault from the run, and no hold hides a wrong removal from the test.
    async fn save(&self, verb: &str, timeout_seconds: u32) {
        let mut keys = self.keys.clone();
        for (key, value) in [
            ("timeout_seconds", timeout_seconds),
            ("max_retries", 0),
            ("page_size", 5),
            ("hold_removals_above", 1),
        ] {
            keys[key] = json!(value);
        }
        let entry = source(self.provider, &self.settings, keys);
        runs::save(&self.tarn, verb, &json!({"name": FAR, "runs": [entry]})).await;
    }

    async fn begin(&self) -> Run {
        runs::try_begin(&self.tarn.client(), FAR, true).await.unwrap()
    }

    /// Runs, heals the relay, and says whether the run succeeded. It may do so only if it read everything.
    async fn judge_a_run(&self, truth: &Truth) -> bool {
        let run = runs::ended(&self.tarn, &self.begin().await).await;
        self.relay.heal();
        let counts = run.counts.unwrap_or_default();
        assert_eq!([counts.removed, counts.out_of_scope], [0; 2], "{run:#?}");
        assert_eq!(self.tarn.export().await, truth.export, "{run:#?}");
        let has_succeeded = run.state() == RunState::Succeeded;
        if has_succeeded {
            assert_eq!(counts.stored, truth.stored, "{run:#?}");
        } else {
            assert!(!run.message.is_empty(), "it does not say why: {run:#?}");
        }
        has_succeeded
    }

    /// Gives the bytes that the source sends in a whole run.
    async fn recover(&self, truth: &Truth) -> usize {
        // On a busy machine, a healthy source can miss the short deadline too.
        for _ in 0..5 {
            let earlier = self.relay.reply_bytes();
            if self.judge_a_run(truth).await {
                return self.relay.reply_bytes() - earlier;
            }
        }
        panic!("runs go on failing after the relay was healed");
    }

    /// Strikes at random bytes of the replies. A strike can come too late to matter, so only the runs
    /// that it broke count, or those that it slowed. Gives their number.
    async fn suffer(&self, harm: Harm, truth: &Truth) -> usize {
        let mut dice = dice(&format!("{harm:?} of {}", self.provider));
        let (wanted, is_fatal) = (sized(2, 20), harm != Harm::Throttle);
        self.save("update", if harm == Harm::Stall { IMPATIENT } else { PATIENT }).await;
        let (mut hits, mut misses) = (0_usize, 0_usize);
        while hits < wanted {
            let bytes = self.recover(truth).await;
            let moment = Moment::AfterBytes((bytes as f64 * dice.f64()) as usize);
            // A single fault is the likelier one to go unnoticed, since all else looks well.
            if is_fatal && (hits + misses).is_multiple_of(2) {
                self.relay.harm_once(moment, harm);
            } else {
                self.relay.harm_from(moment, harm);
            }
            let has_succeeded = self.judge_a_run(truth).await;
            assert!(has_succeeded || is_fatal, "a slow source failed a run");
            if self.relay.strikes() > 0 && has_succeeded != is_fatal {
                hits += 1;
            } else {
                misses += 1;
            }
            assert!(misses <= 4 * wanted + 30, "{harm:?} missed {misses} runs, and hit only {hits}");
        }
        self.recover(truth).await;
        hits
    }

    /// Whether the catalog's source answers.
    async fn ask(&self, catalog: &str) -> bool {
        let schemas = format!("{METALAKE}/catalogs/{catalog}/schemas");
        let (method, request) = match self.live_call {
            LiveCall::Assets { schema, kind } => (
                "AssetService/ListAssets",
                json!({"parent": format!("{schemas}/{schema}"), "kind": format!("ASSET_KIND_{kind}")}),
            ),
            LiveCall::Files => {
                ("AssetService/ListFiles", json!({"parent": format!("{schemas}/{OWN}/filesets/raw")}))
            }
        };
        self.tarn
            .call(method, request)
            .await
            .inspect_err(|refusal| eprintln!("{catalog}: {refusal:?}"))
            .is_ok()
    }

    /// The median, in seconds.
    async fn time_near_catalog(&self) -> f64 {
        let mut timings = Vec::new();
        for _ in 0..sized(1, 31) {
            let started = Instant::now();
            assert!(self.ask(NEAR).await);
            timings.push(started.elapsed().as_secs_f64());
        }
        timings.sort_by(f64::total_cmp);
        timings[timings.len() / 2]
    }

    /// Passing needs no clock: the other work ends while every stalled call and the stalled run still wait.
    /// Gives how many times as long another catalog took meanwhile.
    async fn assert_a_stall_holds_up_nothing_else(&self) -> f64 {
        let (tarn, other) = (&self.tarn, Source::new("shop", 5).await);
        self.save("update", PATIENT).await;
        other.save(tarn).await;
        let ledger = Ledger::open(tarn, FEW_NAMES).await;

        let usual = self.time_near_catalog().await;
        self.relay.harm_from(Moment::AfterBytes(0), Harm::Stall);
        let run = self.begin().await;
        let mut stalled: FuturesUnordered<_> = (0..STALLED_CALLS).map(|_| self.ask(FAR)).collect();
        let other_work = async {
            eventually("the calls are stalled", async || {
                self.relay.strikes() > 0
                    && metric(tarn, r#"tarn_in_flight{limit="calls"}"#).await >= STALLED_CALLS
            })
            .await;
            let meanwhile = self.time_near_catalog().await;
            other.assert_discovered(tarn).await;
            ledger.write_many(tarn, 5).await;
            let now = tarn.client().follow_run(&run.name).try_next().await.unwrap().unwrap();
            assert_eq!(now.state(), RunState::Running, "{now:#?}");
            meanwhile
        };
        let meanwhile = tokio::select! {
            _ = stalled.next() => panic!("a call ended although its source was stalled"),
            meanwhile = other_work => meanwhile,
        };

        self.relay.heal();
        while stalled.next().await.is_some() {}
        runs::ended(tarn, &run).await;
        eventually("the source answers again", async || self.ask(FAR).await).await;
        meanwhile / usual
    }

    async fn withstand_all(&self, least_stored: usize) {
        self.save("create", PATIENT).await;
        let stored = runs::succeeded(&self.tarn, &self.begin().await).await.counts.unwrap().stored;
        assert!(stored >= least_stored as u64, "only {stored} assets were found");
        let truth = Truth { export: self.tarn.export().await, stored };

        let mut counts = Vec::new();
        for harm in [Harm::Reset, Harm::Truncate, Harm::Stall, Harm::Throttle] {
            counts.push(format!("{harm:?} {}", self.suffer(harm, &truth).await).to_lowercase());
        }
        let slowdown = self.assert_a_stall_holds_up_nothing_else().await;
        let result = format!(
            "nothing removed or changed, no wrong success, another catalog took {slowdown:.2}x as long"
        );
        summarize(
            &self.tarn.setup,
            &format!("broken network to {}", self.provider),
            &counts.join(", "),
            &result,
        );
    }
}

#[tokio::test]
async fn unity_catalog() {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    for number in 0..ASSETS {
        unity.table(&format!("{FAR}.{OWN}.t{number}"), &[("id", "int")]);
    }
    let mut direct = properties(&[("host", unity.url().as_str())]);
    let (relay, settings) = relay_for(&direct).await;
    direct.insert("remote-catalog".into(), FAR.into());
    fill(&tarn, NEAR, "unitycatalog", &direct, "spare", &[]).await;
    let live_call = LiveCall::Assets { schema: OWN, kind: "TABLE" };
    let proxied = Proxied { tarn, relay, provider: "unitycatalog", settings, keys: json!({}), live_call };
    proxied.withstand_all(ASSETS).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn hive() {
    Proxied::catalog("hive", uri_of("hive4", "uri")).await.withstand_all(ASSETS).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn iceberg() {
    Proxied::catalog("iceberg", uri_of("iceberg", "uri")).await.withstand_all(ASSETS).await;
}

// Without TLS here and for MySQL, since it would notice a cut before the connector could.
#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres() {
    let url = RealServer::shared("postgres").new_database().await;
    let direct = properties(&[("jdbc-url", url.as_str()), ("sslmode", "disable")]);
    Proxied::catalog("postgres", direct).await.withstand_all(ASSETS).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn mysql() {
    let mut direct = mysql_settings("mysql");
    direct.insert("ssl-mode".into(), "disabled".into());
    Proxied::catalog("mysql", direct).await.withstand_all(ASSETS).await;
}

// The broker advertises its own address. Were Tarn to read from that, no call would stall, and this would fail.
#[tokio::test]
#[ignore = "needs a real server"]
async fn kafka() {
    Proxied::catalog("kafka", uri_of("kafka", "plaintext")).await.withstand_all(ASSETS).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn s3() {
    let buckets = ["a", "b", "c"].map(|letter| format!("{OWN}-{letter}"));
    for bucket in &buckets {
        put_in_bucket(bucket, &["raw/file"]);
    }
    let (tarn, direct) = (start().await, s3_settings());
    let (relay, settings) = relay_for(&direct).await;

    // A source of buckets has no live calls, but a catalog of filesets has.
    let mut raw = asset("FILESET", "raw", &[]);
    raw["storage_location"] = json!(format!("s3://{}/raw", buckets[0]));
    raw["fileset"] = json!({"external": true});
    for (catalog, mut settings) in [(NEAR, direct), (FAR, settings.clone())] {
        settings.insert("timeout_seconds".into(), PATIENT.to_string());
        fill(&tarn, catalog, "fileset", &settings, OWN, std::slice::from_ref(&raw)).await;
    }
    let keys = json!({"filter": {"include": [format!("^{OWN}-")]}});
    let proxied = Proxied { tarn, relay, provider: "s3", settings, keys, live_call: LiveCall::Files };
    proxied.withstand_all(buckets.len()).await;
}
