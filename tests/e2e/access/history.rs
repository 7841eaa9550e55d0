//! The change log, and what explains a name, show only what the caller may see.

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::{Change, ListChangesRequest};
use tarn_test_support::{
    Person, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const PARENT: &str = "metalakes/default";

/// `ann` sees the schema `c.open`. All that is hidden from her has `secret` in its name.
struct Estate {
    tarn: Tarn,
    unity: FakeUnity,
    ann: Person,
}

impl Estate {
    async fn with_tables(tables: &[&str]) -> Self {
        let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
        for table in tables {
            unity.table(table, &[("id", "int"), ("note", "string")]);
        }
        let estate = Self { ann: tarn.user("ann").await, tarn, unity };
        estate.ingest().await;
        estate.ann.grant("USE_CATALOG", "c").await;
        estate.ann.grant("USE_SCHEMA,SELECT_TABLE,SELECT_VIEW", "c.open").await;
        estate
    }

    /// Returns the run's resource name.
    async fn ingest(&self) -> String {
        let file = json!({"name": "lake", "runs": [{"unitycatalog": {"host": self.unity.url()}}]});
        self.tarn.ingest(&file.to_string(), 0).await["name"].as_str().unwrap().to_owned()
    }

    async fn shown(&self, line: &str) -> Value {
        let reply = self.ann.json(line).await;
        assert!(!reply.to_string().contains("secret"), "{line}: {reply}");
        reply
    }
}

async fn log(person: &Person) -> Vec<Change> {
    person.client().list_changes(0).try_collect().await.unwrap()
}

fn names<'a>(changes: &'a [Change], kind: &str) -> Vec<&'a str> {
    let of_kind = changes.iter().filter(|change| change.kind == kind);
    let mut names: Vec<&str> = of_kind.map(|change| change.full_name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

#[tokio::test]
async fn the_log_is_filtered_and_its_pages_are_full() {
    let estate = Estate::with_tables(&["c.open.a", "c.open.b", "c.secret.t", "secret.s.t"]).await;
    let (tarn, ann) = (&estate.tarn, &estate.ann);
    tarn.user("secret").await;
    estate.shown("change list").await;
    let all = log(ann).await;
    assert_eq!(names(&all, "table"), ["c.open.a", "c.open.b"]);
    assert_eq!([names(&all, "user"), names(&all, "role")], [["ann"], ["ann"]]);
    assert!(names(&all, "ingestion").is_empty() && names(&all, "connection").is_empty(), "{all:#?}");

    let (mut paged, mut page_token) = (Vec::new(), String::new());
    loop {
        let request =
            ListChangesRequest { parent: PARENT.into(), page_size: 1, page_token, after_sequence: 0 };
        let mut page = ann.client().index().list_changes(request).await.unwrap().into_inner();
        assert_eq!(page.changes.len(), 1);
        paged.append(&mut page.changes);
        page_token = page.next_page_token;
        if page_token.is_empty() {
            break;
        }
    }
    assert_eq!(paged, all);

    // Whoever may use a new catalog learns nothing of a deleted one that had its name.
    tarn.run("catalog delete secret --force").await.exits(0);
    tarn.run("catalog create secret --type model").await.exits(0);
    ann.grant("ALL", "secret").await;
    assert_eq!(names(&log(ann).await, "table"), ["c.open.a", "c.open.b"]);
}

#[tokio::test]
async fn a_stream_passes_over_hidden_changes_and_feels_a_revocation() {
    let estate = Estate::with_tables(&["c.open.a"]).await;
    let (tarn, ann) = (&estate.tarn, &estate.ann);
    // More than the server reads from the log at once.
    for number in 0..600 {
        estate.unity.table(&format!("c.secret.t{number}"), &[("id", "int")]);
    }
    let mut replies = ann.client().watch_changes(None);
    assert!(replies.try_next().await.unwrap().unwrap().changes.is_empty());
    estate.ingest().await;
    estate.unity.table("c.open.b", &[("id", "int")]);
    estate.ingest().await;
    let mut seen = Vec::new();
    while names(&seen, "table").is_empty() {
        seen.extend(replies.try_next().await.unwrap().unwrap().changes);
    }
    assert_eq!(names(&seen, "table"), ["c.open.b"]);
    assert_eq!(names(&log(ann).await, "table"), ["c.open.a", "c.open.b"]);

    ann.revoke("SELECT_TABLE", "c.open").await;
    estate.unity.table("c.open.late", &[("id", "int")]);
    estate.ingest().await;
    tarn.run("catalog rename c d").await.exits(0);
    while !names(&seen, "catalog").contains(&"d") {
        seen.extend(replies.try_next().await.unwrap().unwrap().changes);
    }
    assert_eq!(names(&seen, "table"), ["c.open.b"]);
}

#[tokio::test]
async fn a_diff_takes_sight_of_the_ingestion_and_names_no_hidden_reader() {
    let estate = Estate::with_tables(&["c.open.a", "c.secret.t"]).await;
    for view in ["c.open.v", "c.secret.v"] {
        estate.unity.table(view, &[("note", "string")]);
        estate.unity.view(view, "SELECT note FROM c.open.a");
    }
    estate.ingest().await;
    for table in ["c.open.a", "c.secret.t"] {
        estate.unity.table(table, &[("id", "int")]);
    }
    let run = estate.ingest().await;
    let refusal = estate.ann.call("HistoryService/DiffRun", json!({"name": run})).await.unwrap_err();
    assert_eq!(refusal.status, "PERMISSION_DENIED");

    estate.ann.grant("VIEW_RUNS", "ingestion:lake").await;
    let diffs = estate.shown(&format!("run diff {run}")).await;
    assert_eq!(diffs.as_array().unwrap().len(), 1, "{diffs}");
    assert_eq!(diffs[0]["downstream"], json!(["c.open.v"]));
    assert_eq!(diffs[0]["differences"][0]["downstream"], json!(["c.open.v"]));
}

#[tokio::test]
async fn a_move_gives_away_no_name_in_a_hidden_schema() {
    let estate = Estate::with_tables(&["c.open.leaving", "c.open.a", "c.secret.coming", "c.secret.t"]).await;
    let added = estate.tarn.json("history c.secret.coming").await;
    estate.unity.rename_table("c.secret.coming", "c.open.came");
    estate.unity.rename_table("c.open.leaving", "c.secret.left");
    estate.ingest().await;
    assert!(estate.tarn.json("history c.open.came").await.to_string().contains("c.secret.coming"));

    let history = estate.shown("history c.open.came").await;
    let oldest = &history.as_array().unwrap().last().unwrap()["change"];
    assert_eq!(oldest["type"], "CHANGE_TYPE_RENAMED");
    assert_eq!(oldest["previous_full_name"], "");
    estate.shown("change list").await;
    estate.shown("explain c.open.leaving --kind table").await;

    let name = format!("{PARENT}/catalogs/c/schemas/open/tables/came");
    let request = json!({"name": name, "as_of_time": added[0]["change"]["change_time"]});
    let then = estate.tarn.call("AssetService/GetAsset", request.clone()).await.unwrap();
    assert_eq!(then["full_name"], "c.secret.coming");
    let refusal = estate.ann.call("AssetService/GetAsset", request).await.unwrap_err();
    assert_eq!(refusal.status, "PERMISSION_DENIED");
    assert!(!refusal.message.contains("secret"), "{}", refusal.message);
}

#[tokio::test]
async fn explain_refuses_hidden_and_missing_names_alike_and_names_only_visible_ingestions() {
    let estate = Estate::with_tables(&["c.open.a", "c.secret.t"]).await;
    let ann = &estate.ann;
    let mut words = Vec::new();
    for name in ["c.secret.t", "c.secret.absent", "c.secret", "absent", "s3://absent"] {
        let request = json!({"parent": PARENT, "full_name": name});
        let refusal = ann.call("ExplainService/ExplainName", request).await.unwrap_err();
        assert_eq!(refusal.status, "PERMISSION_DENIED", "{name}");
        words.push(refusal.message.replace(name, "NAME"));
    }
    assert!(words.iter().all(|it| *it == words[0]), "{words:?}");

    let findings = ann.json("explain c.open.a").await["findings"].clone();
    assert_eq!(findings[0]["type"], "FINDING_TYPE_NOT_COVERED");
    assert_eq!(findings[0]["ingestion"], "");
    ann.grant("VIEW_RUNS", "ingestion:lake").await;
    assert_eq!(ann.json("explain c.open.a").await["findings"][0]["type"], "FINDING_TYPE_CONFIRMED");
    let missing = ann.json("explain c.open.absent --kind table").await;
    assert_eq!(missing["findings"][0]["type"], "FINDING_TYPE_NOT_LISTED");
}
