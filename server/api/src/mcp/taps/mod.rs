//! Finding outside data, and fetching it.

mod settings;

use std::collections::BTreeMap;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use settings::Settings;
use tarn_proto::{
    CreateTapRequest, GetTapRequest, ListTapsRequest, StartRunRequest, Tap, TapTest, TestTapRequest,
    UpdateTapRequest, names::Collection,
};

use super::{
    compact::{compact, joined, without},
    paging::{page, page_size},
    runs::awaited,
    tool::{Effect, Outcome, Tool},
};
use crate::{
    datris::discover::{Role, Turn, discovered},
    face::{Face, call},
};

const SAMPLE_RECORDS: usize = 5;

fn present_test(mut test: TapTest) -> Value {
    test.records.truncate(SAMPLE_RECORDS);
    let mut shown = joined(json!({"passed": test.passed, "record_count": test.record_count}), compact(&test));
    // One that was cut stays text.
    for record in shown.get_mut("records").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(object) = record.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()) {
            *record = object;
        }
    }
    shown
}

fn present(mut tap: Tap) -> Value {
    let test = tap.last_test.take();
    let mut shown = joined(compact(&tap), json!({"enabled": tap.enabled}));
    if let Some(test) = test {
        shown["last_test"] = present_test(test);
    }
    shown
}

fn brief(mut tap: Tap) -> Value {
    let (test, run) = (tap.last_test.take(), tap.last_run.take());
    let mut shown = without(present(tap), &["script", "parameters", "packages", "cursor"]);
    if let Some(test) = test {
        shown["test_passed"] = json!(test.passed);
    }
    if let Some(run) = run {
        let run = compact(&run);
        shown["last_run"] =
            json!({"name": run["name"], "state": run["state"], "create_time": run["create_time"]});
    }
    shown
}

/// Lists the taps, each a script or endpoint that fetches outside data, with how its last test and run went.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTaps {
    /// Taps on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for ListTaps {
    const NAME: &'static str = "list_taps";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let (page_size, page_token) = (page_size(self.limit, 50), self.page_token);
        let found = call!(face.list_taps(ListTapsRequest { parent: face.parent(), page_size, page_token }))?;
        Ok(page("taps", found.taps.into_iter().map(brief).collect(), &found.next_page_token))
    }
}

/// Gets a tap with its script, its last test and its last run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetTap {
    name: String,
}

impl Tool for GetTap {
    const NAME: &'static str = "get_tap";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Taps.name(&face.metalake, &self.name);
        Ok(present(call!(face.get_tap(GetTapRequest { name }))?))
    }
}

/// Saves a new tap, from one of `script`, `instruction` and `endpoint_url`. It runs nothing. Call `test_tap`
/// next, and after that `run_tap`, or `update_tap` to schedule and enable it.
#[derive(Deserialize, JsonSchema)]
pub struct CreateTap(Settings);

impl Tool for CreateTap {
    const NAME: &'static str = "create_tap";
    const EFFECT: Effect = Effect::Adds;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let settings = self.0.with_script(&face).await?;
        let (tap_id, tap) = (settings.name.clone(), Some(settings.into_tap(&face.metalake)?));
        Ok(present(call!(face.create_tap(CreateTapRequest { parent: face.parent(), tap_id, tap }))?))
    }
}

/// Changes the settings that are given, and keeps the others. An empty value clears one. A new script,
/// endpoint or set of packages disables the tap, and needs a new test.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateTap(Settings);

impl Tool for UpdateTap {
    const NAME: &'static str = "update_tap";
    const EFFECT: Effect = Effect::Overwrites;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let settings = self.0.with_script(&face).await?;
        let (update_mask, tap) = (Some(settings.mask()?), Some(settings.into_tap(&face.metalake)?));
        let request = UpdateTapRequest { tap, update_mask, allow_missing: false };
        Ok(present(call!(face.update_tap(request))?))
    }
}

/// Fetches a few records with a tap, and lands nothing. A tap must pass before it can be run, enabled or
/// scheduled. If `passed` is false, read `message` and `log`, and mend it with `update_tap`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestTap {
    name: String,
    /// Parameters for this test alone.
    #[serde(default)]
    params: BTreeMap<String, String>,
}

impl Tool for TestTap {
    const NAME: &'static str = "test_tap";
    const EFFECT: Effect = Effect::Adds;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Taps.name(&face.metalake, &self.name);
        Ok(present_test(call!(face.test_tap(TestTapRequest { name, parameters: self.params }))?))
    }
}

/// Runs a tap once, and lands its records through its pipeline, which may replace rows. It waits a while for
/// the end. Check `state` in the reply: a run that failed says why in `message`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTap {
    name: String,
    /// Parameters for this run alone.
    #[serde(default)]
    params: BTreeMap<String, String>,
    /// 20 by default, at most 50. The run goes on after that.
    wait_seconds: Option<u32>,
}

impl Tool for RunTap {
    const NAME: &'static str = "run_tap";
    const EFFECT: Effect = Effect::Overwrites;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let item = Collection::Taps.name(&face.metalake, &self.name);
        let request = StartRunRequest { item, parameters: self.params, ..StartRunRequest::default() };
        let run = call!(face.start_run(request))?;
        Ok(awaited(&face, run, self.wait_seconds).await)
    }
}

/// Asks the server's chat model which datasets an outside source offers, such as an API or a Python package.
/// It saves nothing. If `ready` is false, `reply` is a question for the user. Otherwise fill in the
/// `{{parameters}}` of a dataset's `tapInstruction`, and give that to `create_tap` as `instruction`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiscoverSource {
    /// Which data is wanted, and from where.
    #[serde(default)]
    message: String,
    /// In place of `message`: the whole conversation so far, ending with the user's turn.
    #[serde(default)]
    messages: Vec<Turn>,
}

impl Tool for DiscoverSource {
    const NAME: &'static str = "discover_source";
    const EFFECT: Effect = Effect::Reads;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let mut messages = self.messages;
        if messages.is_empty() {
            messages.push(Turn { role: Role::User, content: self.message });
        }
        Ok(discovered(face, messages, false, String::new()).await?)
    }
}
