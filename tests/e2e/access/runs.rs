//! Who may save, run and watch ingestions, and what their runs may touch and tell.

use serde_json::{Value, json};
use tarn_test_support::{
    Person,
    unity::{Fault, Flavor},
};

use crate::discovery::{Lake, NO_RETRIES, file, items, sorted, text, word};

const DEFAULT: &str = "metalakes/default";

async fn lake() -> Lake {
    Lake::with_tables(Flavor::OpenSource, &["shop.sales.orders", "shop.payroll.salaries"]).await
}

/// As `OUTCOME TARGET`, sorted.
async fn problems(person: &Person, run: &Value) -> Vec<String> {
    let scopes = person.json(&format!("run scopes --problems {}", text(&run["name"]))).await;
    sorted(
        items(&scopes).iter().map(|scope| format!("{} {}", word(&scope["outcome"]), text(&scope["target"]))),
    )
}

/// One field of each item of a list that is read an item at a time.
async fn one_by_one(person: &Person, method: &str, parent: &str, list: &str, field: &str) -> Vec<String> {
    let (mut values, mut token) = (Vec::new(), String::new());
    loop {
        let request = json!({"parent": parent, "page_size": 1, "page_token": token});
        let page = person.call(method, request).await.unwrap();
        assert!(token.is_empty() || items(&page[list]).len() == 1, "{page:#}");
        values.extend(items(&page[list]).iter().map(|item| text(&item[field]).to_owned()));
        token = text(&page["next_page_token"]).to_owned();
        if token.is_empty() {
            return values;
        }
    }
}

#[tokio::test]
async fn a_creator_owns_the_ingestion_and_what_it_makes() {
    let lake = lake().await;
    let (ann, yaml) = (lake.tarn.user("ann").await, file("mine", &lake.unity, &[]));
    ann.ingest_with(&yaml, &[]).await.exits(1).saying("CREATE_INGESTION");
    ann.ingest_with(&yaml, &["--dry-run"]).await.exits(1).saying("CREATE_INGESTION");

    ann.grant("CREATE_INGESTION", "metalake").await;
    let run = ann.ingest(&yaml, 1).await;
    assert!(text(&run["message"]).contains("CREATE_CATALOG"), "{run:#}");
    assert_eq!(problems(&ann, &run).await, ["DENIED shop"]);
    assert!(lake.names().await.is_empty());

    // Whoever starts the run, the ingestion's owner gets the catalog.
    ann.grant("CREATE_CATALOG", "metalake").await;
    lake.tarn.json("run start mine").await;
    assert!(ann.export().await.has("shop.sales.orders"));
    for object in ["ingestion:mine", "connection:mine-unitycatalog", "shop"] {
        let owner = lake.tarn.json(&format!("owner get {object}")).await;
        assert!(owner.to_string().contains("users/ann"), "{object}: {owner:#}");
    }

    let bob = lake.tarn.user("bob").await;
    bob.grant("CREATE_INGESTION,CREATE_CATALOG", "metalake").await;
    bob.ingest_with(&yaml, &[]).await.exits(1).saying("ownership");
    let shared = "name: his\nruns:\n- unitycatalog: {connection: mine-unitycatalog, catalog_prefix: his_}\n";
    bob.ingest_with(shared, &[]).await.exits(1).saying("USE_CONNECTION");
    bob.grant("USE_CONNECTION", "connection:mine-unitycatalog").await;
    bob.ingest(shared, 0).await;
    bob.revoke("USE_CONNECTION", "connection:mine-unitycatalog").await;
    lake.unity.clear_requests();
    bob.run("run start his").await.exits(1).saying("USE_CONNECTION");
    assert_eq!(lake.asked(|_| true), 0);
    assert!(lake.tarn.export().await.has("his_shop.sales.orders"));
}

#[tokio::test]
async fn each_verb_takes_its_privilege_and_lists_filter() {
    let lake = lake().await;
    for name in ["first", "lake", "other", "lake", "last"] {
        lake.ingest_as(name, &[], 0).await;
        lake.tarn.run(&format!("schedule set {name} weekly")).await.exits(0);
    }
    let ann = lake.tarn.user("ann").await;
    assert!(one_by_one(&ann, "RunService/ListRuns", DEFAULT, "runs", "name").await.is_empty());
    let hidden = ann.run("run get 2").await.exits(1).stderr;
    assert_eq!(hidden.replace("run 2", "run 99"), ann.run("run get 99").await.exits(1).stderr);

    ann.grant("VIEW_RUNS", "ingestion:lake").await;
    for (method, list, expected) in [
        ("RunService/ListRuns", "runs", &["runs/4", "runs/2"][..]),
        ("IngestionService/ListIngestions", "ingestions", &["ingestions/lake"][..]),
        ("ScheduleService/ListSchedules", "schedules", &["ingestions/lake/schedule"][..]),
    ] {
        let expected: Vec<String> = expected.iter().map(|name| format!("{DEFAULT}/{name}")).collect();
        assert_eq!(one_by_one(&ann, method, DEFAULT, list, "name").await, expected);
    }
    for line in ["run start lake", "run cancel 2", "schedule pause lake", "schedule delete lake"] {
        ann.run(line).await.exits(1).saying("RUN_INGESTION");
    }

    ann.grant("RUN_INGESTION", "ingestion:lake").await;
    ann.json("schedule pause lake").await;
    ann.json("run start lake").await;
    ann.run("run refresh shop.sales.orders").await.exits(1).saying("lacks sight");
    ann.run("ingestion delete lake").await.exits(1).saying("ownership");
    ann.run("ingestion preview lake").await.exits(1).saying("ownership");
    ann.run("run approve 2").await.exits(1).saying("APPROVE_RUN");
    ann.grant("APPROVE_RUN", "ingestion:lake").await;
    ann.run("run approve 2").await.exits(1).saying("holds no removals");
}

#[tokio::test]
async fn a_run_leaves_the_catalogs_of_others_alone() {
    let lake = lake().await;
    lake.ingest(&[], 0).await;
    let before = lake.tarn.export().await;
    lake.unity.table("shop.sales.fresh", &[("id", "int")]);
    let ann = lake.tarn.user("ann").await;
    ann.grant("CREATE_INGESTION,CREATE_CATALOG", "metalake").await;

    let adopting = file("adopting", &lake.unity, &[]);
    let plan = ann.ingest_with(&adopting, &["--dry-run", "-o", "json"]).await.exits(1);
    assert!(!format!("{plan:?}").contains("shop"), "{plan:#?}");
    let run = ann.ingest(&adopting, 1).await;
    assert_eq!(problems(&ann, &run).await, ["DENIED (hidden)"]);
    assert!(!run.to_string().contains("shop"), "{run:#}");

    let naming = "name: naming\nruns:\n- catalog: {name: shop}\n";
    ann.ingest_with(naming, &[]).await.exits(1).saying("USE_CATALOG");
    ann.grant("USE_CATALOG", "shop").await;
    lake.unity.clear_requests();
    let run = ann.ingest(naming, 1).await;
    assert_eq!(problems(&ann, &run).await, ["DENIED shop"]);
    assert_eq!(lake.asked(|_| true), 0);
    assert_eq!(lake.tarn.export().await, before);
    let denials = lake.tarn.json("audit list --action EnterScope --actor ann --outcome denied").await;
    assert_eq!(items(&denials).len(), 2, "{denials:#}");

    // Giving it away does not make it run with the rights of the catalog's owner.
    let owner = lake.tarn.user("cat").await;
    lake.tarn.run("owner set shop --user cat").await.exits(0);
    ann.run("owner set ingestion:naming --user cat").await.exits(0);
    owner.run("run start naming").await.exits(1).saying("changed hands");
    owner.ingest(naming, 0).await;

    // A new prefix renames only the catalogs that are still hers.
    ann.ingest(&file("own", &lake.unity, &["catalog_prefix: a_"]), 0).await;
    lake.tarn.run("owner set a_shop --user cat").await.exits(0);
    ann.ingest(&file("own", &lake.unity, &["catalog_prefix: b_"]), 1).await;
    assert!(lake.tarn.export().await.has("a_shop.sales.orders"));
}

#[tokio::test]
async fn details_and_plans_name_only_what_the_reader_sees() {
    let lake = lake().await;
    let settings = [NO_RETRIES, "catalogs: [shop]", "filter: {exclude: ['bonuses']}"];
    lake.ingest(&settings, 0).await;
    let refresh = lake.tarn.json("run refresh shop.payroll.salaries").await;
    lake.spoil_tables_of("payroll", Fault::denied("no access to salaries"));
    let partial = lake.ingest(&settings, 3).await;
    assert!(partial.to_string().contains("payroll"), "{partial:#}");

    let ann = lake.tarn.user("ann").await;
    ann.grant("VIEW_RUNS", "ingestion:lake").await;
    let all_told = async || {
        let mut told = format!("{} {}", ann.json("run list").await, ann.json("ingestion get lake").await);
        for run in [&refresh, &partial] {
            told += &ann.json(&format!("run scopes {}", text(&run["name"]))).await.to_string();
        }
        told
    };
    let told = all_told().await;
    assert!(!told.contains("shop"), "{told}");
    ann.grant("USE_CATALOG", "shop").await;
    ann.grant("USE_SCHEMA,SELECT_TABLE", "shop.sales").await;
    let told = all_told().await;
    assert!(["payroll", "salaries", "bonuses"].iter().all(|name| !told.contains(name)), "{told}");
    let mut targets =
        one_by_one(&ann, "RunService/ListRunScopes", text(&partial["name"]), "scopes", "target").await;
    targets.sort();
    targets.dedup();
    assert_eq!(targets, ["shop", "shop.sales"]);

    lake.unity.heal();
    for object in ["ingestion:lake", "shop"] {
        lake.tarn.run(&format!("owner set {object} --user ann")).await.exits(0);
    }
    ann.deny("SELECT_TABLE,MODIFY_TABLE", "shop.payroll.salaries").await;
    lake.unity.rename_table("shop.sales.orders", "shop.sales.purchases");
    lake.unity.table("shop.payroll.salaries", &[("id", "int"), ("amount", "int")]);
    let plan = ann.json("ingestion preview lake").await.to_string();
    assert!(plan.contains("purchases") && !plan.contains("salaries") && !plan.contains("amount"), "{plan}");
}
