//! Input past each stated limit is refused, by a server that is ended if it takes too much memory or time.

mod definitions;
mod documents;
mod sources;
mod texts;

use std::{process::Command, time::Duration};

use serde_json::{Value, json};
use tarn_test_support::Tarn;

use crate::setup;

const MIB: usize = 1 << 20;
const DEFAULT: &str = "metalakes/default";
const CATALOG: &str = "metalakes/default/catalogs/c";
const SCHEMA: &str = "metalakes/default/catalogs/c/schemas/s";
/// The allocator reserves half of this as it starts, and fills that first.
const MOST_DATA_BYTES: u64 = 2 << 30;
/// Of the processor, so that a busy machine does not use them up.
const MOST_SECONDS: u64 = 60;
/// Of the processor too, in a debug build.
const LONGEST_REFUSAL: Duration = Duration::from_secs(5);

struct Capped(Tarn);

impl Capped {
    async fn start() -> Self {
        let setup = setup().await;
        let (plain, mut command) = (setup.serve(&[]), Command::new("prlimit"));
        command.args([
            format!("--data={MOST_DATA_BYTES}"),
            format!("--cpu={MOST_SECONDS}"),
            "--core=0".into(),
        ]);
        command.arg(plain.get_program()).args(plain.get_args()).current_dir(setup.files()).env_clear();
        command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let tarn = setup.launch(command).await;
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", tarn.pid())).unwrap();
        assert!(limits.contains(&MOST_DATA_BYTES.to_string()), "{limits}");
        Self(tarn)
    }

    /// With an Iceberg catalog at `source`, or else with one whose source is never asked.
    async fn with_catalog(source: Option<&str>) -> Self {
        let server = Self::start().await;
        let catalog = json!({"provider": "iceberg", "properties": {"uri": source.unwrap_or(&server.0.url)}});
        server.accepts("CatalogService/CreateCatalog", creation("catalog", "c", catalog)).await;
        server
    }

    async fn accepts(&self, method: &str, request: Value) -> Value {
        self.0.call(method, request).await.unwrap()
    }

    fn processor_time(&self) -> Duration {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.pid())).unwrap();
        // After the program's name, `utime` and `stime` come 12th and 13th, in hundredths of a second.
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        let ticks: u64 = fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum();
        Duration::from_millis(ticks * 10)
    }

    /// Each request comes with words that its refusal must have.
    async fn refuses(&self, method: &str, cases: impl IntoIterator<Item = (Value, &'static str)>) {
        for (request, cause) in cases {
            let before = self.processor_time();
            let Err(refusal) = self.0.call(method, request).await else { panic!("{method} took: {cause}") };
            assert!(
                refusal.status == "INVALID_ARGUMENT" && refusal.message.contains(cause),
                "{cause}: {refusal:?}"
            );
            let spent = self.processor_time().saturating_sub(before);
            assert!(spent <= LONGEST_REFUSAL, "{cause}: the refusal took {spent:?}");
        }
    }

    /// As [`Self::refuses`], for things of one kind that are created in the metalake.
    async fn refuses_to_create(&self, kind: &str, cases: impl IntoIterator<Item = (Value, &'static str)>) {
        let field = kind.to_lowercase();
        let requests = cases.into_iter().map(|(body, cause)| (creation(&field, "a", body), cause));
        self.refuses(&format!("{kind}Service/Create{kind}"), requests).await;
    }
}

fn creation(field: &str, id: &str, body: Value) -> Value {
    let mut request = json!({"parent": DEFAULT});
    request[format!("{field}_id")] = json!(id);
    request[field] = body;
    request
}

fn text(bytes: usize) -> String {
    "x".repeat(bytes)
}

/// An array with an element for each of so many different names.
fn each(count: usize, element: impl Fn(String) -> Value) -> Value {
    (0..count).map(|number| element(format!("n{number}"))).collect()
}

fn names(count: usize) -> Value {
    each(count, Value::String)
}

/// An object that has `value` under so many keys.
fn keyed(count: usize, value: &Value) -> Value {
    Value::Object((0..count).map(|number| (format!("n{number}"), value.clone())).collect())
}
