//! `tarn run diff`.

use serde_json::json;
use tarn_proto::{ChangeType, DiffRunRequest};
use tarn_test_support::{run_sql, unity::Fault};

use super::{ORDERS, Shop, about, change, diff, differences, ingest, new_postgres_database, types};
use crate::start;

#[tokio::test]
async fn columns_are_compared_down_to_nested_fields() {
    let items = "array<struct<sku:string,price:decimal(9,3)>>";
    let shop = Shop::with_orders(&[
        ("id", "int"),
        ("total", "bigint"),
        ("day", "string"),
        ("items", items),
        ("note", "string"),
    ])
    .await;
    let first = shop.ingest_and_diff().await;
    assert!(first.iter().all(|diff| diff.differences.is_empty() && !diff.breaking), "{first:#?}");
    assert_eq!(change(about(&first, ORDERS)).r#type(), ChangeType::Added);

    let items = "array<struct<price:decimal(9,2),count:int>>";
    shop.unity.table(
        ORDERS,
        &[("id", "bigint"), ("total", "int"), ("day", "date"), ("items", items), ("paid", "boolean")],
    );
    let second = shop.ingest_and_diff().await;
    assert_eq!(types(&second), ["Altered"]);
    assert_eq!(
        differences(&second[0]),
        [
            "ColumnDropped note string > !",
            "ColumnWidened id int > bigint",
            "ColumnNarrowed total bigint > int !",
            "ColumnRetyped day string > date !",
            "ColumnDropped items.element.sku string > !",
            "ColumnNarrowed items.element.price decimal(9,3) > decimal(9,2) !",
            "ColumnAdded items.element.count > integer",
            "ColumnAdded paid > boolean",
        ]
    );
    let ids: Vec<u32> = second[0].differences.iter().map(|it| it.column_id).collect();
    assert_eq!(ids, [5, 1, 2, 3, 4, 4, 4, 6]);
    assert!(second[0].breaking && second[0].differences.iter().all(|it| it.likely_new_name.is_empty()));
}

#[tokio::test]
async fn a_diff_stays_the_same_after_later_runs_and_leaves_out_statistics() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.ingest().await;
    let properties = json!({"tier": "gold", "spark.sql.statistics.numRows": "7"});
    shop.unity.put("table", ORDERS, json!({"comment": "first", "properties": properties}));
    shop.unity.put("schema", "shop.sales", json!({"comment": "Sales"}));
    let run = shop.ingest().await;
    let diffs = diff(&shop.tarn, &run).await;
    assert_eq!(
        differences(about(&diffs, ORDERS)),
        ["AttributeChanged comment > first", "AttributeChanged properties.tier > gold"]
    );
    assert_eq!(differences(about(&diffs, "shop.sales")), ["AttributeChanged comment > Sales"]);
    assert!(diffs.iter().all(|diff| !diff.breaking));

    shop.unity.put("table", ORDERS, json!({"comment": "second"}));
    shop.ingest().await;
    assert_eq!(diff(&shop.tarn, &run).await, diffs);
    assert_eq!(shop.tarn.json(&format!("run diff {run} --breaking")).await, json!([]));
}

#[tokio::test]
async fn a_breaking_change_names_what_is_downstream() {
    let shop = Shop::with_orders(&[("id", "string"), ("note", "string")]).await;
    shop.view("shop.sales.ids", "id", ORDERS);
    shop.view("shop.sales.notes", "note", ORDERS);
    shop.view("shop.sales.report", "note", "shop.sales.notes");
    shop.ingest().await;
    let all = ["shop.sales.ids", "shop.sales.notes", "shop.sales.report"];
    let sorted = |names: &[String]| {
        let mut names = names.to_vec();
        names.sort();
        names
    };

    shop.unity.table(ORDERS, &[("id", "string")]);
    let run = shop.ingest().await;
    let diffs = diff(&shop.tarn, &run).await;
    let orders = about(&diffs, ORDERS);
    assert_eq!(sorted(&orders.downstream), all);
    assert_eq!(orders.differences[0].downstream, ["shop.sales.notes", "shop.sales.report"]);
    let shown = shop.tarn.run(&format!("run diff {run}")).await.exits(0).stdout;
    let expected = "altered table shop.sales.orders  BREAKING\n  dropped column note string  BREAKING\n    \
                    read by: shop.sales.notes, shop.sales.report\n";
    assert!(shown.contains(expected) && shown.ends_with(" 1 breaking.\n"), "{shown}");

    shop.unity.remove("table", ORDERS);
    let diffs = shop.ingest_and_diff().await;
    let orders = about(&diffs, ORDERS);
    assert_eq!((change(orders).r#type(), orders.breaking), (ChangeType::Removed, true));
    assert_eq!(sorted(&orders.downstream), all);
}

#[tokio::test]
async fn without_native_ids_a_rename_is_suggested() {
    let shop = Shop::with_orders(&[("id", "int"), ("mail", "string"), ("fax", "string")]).await;
    shop.ingest().await;
    shop.unity.table(ORDERS, &[("id", "int"), ("email", "string"), ("age", "int")]);
    let run = shop.ingest().await;

    let diffs = diff(&shop.tarn, &run).await;
    let dropped = diffs[0].differences.iter().filter(|it| it.breaking);
    let guesses: Vec<_> =
        dropped.map(|it| (it.column_path[0].as_str(), it.likely_new_name.as_str())).collect();
    assert_eq!(guesses, [("mail", "email"), ("fax", "")]);
    let shown = shop.tarn.run(&format!("run diff {run}")).await.exits(0).stdout;
    assert!(shown.contains("dropped column mail string  BREAKING\n    likely renamed to email\n"), "{shown}");
    assert!(
        shown.contains("tarn annotation confirm-rename shop.sales.orders --column mail=email\n"),
        "{shown}"
    );
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn with_native_ids_a_rename_is_known_and_never_guessed() {
    let (tarn, url) = (start().await, new_postgres_database().await);
    let yaml = format!("name: crm\nruns:\n- postgres: {{catalog: crm, url: \"{url}\"}}\n");
    run_sql(
        &url,
        "CREATE TABLE people (mail text NOT NULL, fax text); CREATE VIEW mails AS SELECT mail FROM people",
    )
    .await;
    ingest(&tarn, &yaml).await;
    run_sql(
        &url,
        "ALTER TABLE people RENAME mail TO email;
         ALTER TABLE people ALTER email DROP NOT NULL, DROP fax, ADD phone text;
         ALTER TABLE people RENAME TO persons",
    )
    .await;

    let mut diffs = diff(&tarn, &ingest(&tarn, &yaml).await).await;
    diffs.retain(|diff| change(diff).full_name == "crm.public.persons");
    assert_eq!(types(&diffs), ["Renamed", "Altered"]);
    assert_eq!(change(&diffs[0]).previous_full_name, "crm.public.people");
    let persons = &diffs[1];
    assert_eq!(
        differences(persons),
        [
            "ColumnDropped fax text > !",
            "ColumnRenamed email mail > email !",
            "AttributeChanged email nullable false > true !",
            "ColumnAdded phone > text",
        ]
    );
    assert_eq!(persons.differences[0].likely_new_name, "");
    assert_eq!(persons.differences[1].downstream, ["crm.public.mails"]);
}

#[tokio::test]
async fn a_run_that_could_not_read_reports_no_change() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.unity.table("shop.other.things", &[("id", "int")]);
    shop.ingest().await;
    shop.unity.intercept(|seen| {
        (seen.path == "tables" && seen.param("schema_name") == "sales").then(Fault::unavailable)
    });
    let run = shop.tarn.ingest(&shop.file(), 3).await;
    let shown = shop.tarn.cli(&["run", "diff", run["name"].as_str().unwrap()]).await.exits(0);
    assert_eq!(shown.stdout, "No changes.\n");
}

#[tokio::test]
async fn a_page_ends_early_when_many_definitions_are_compared() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    let put_all = |id_type: &str| {
        (0..120).for_each(|number| shop.unity.table(&format!("shop.sales.t{number}"), &[("id", id_type)]));
    };
    put_all("int");
    shop.ingest().await;
    put_all("bigint");
    let name = shop.ingest().await;

    let request = DiffRunRequest { name: name.clone(), page_size: 1000, page_token: String::new() };
    let page = shop.tarn.client().history().diff_run(request).await.unwrap().into_inner();
    assert_eq!(page.diffs.len(), 100);
    let diffs = diff(&shop.tarn, &name).await;
    assert_eq!(diffs.len(), 120);
    assert!(diffs.is_sorted_by(|left, right| change(left).sequence < change(right).sequence));
    assert!(diffs.iter().all(|diff| differences(diff) == ["ColumnWidened id int > bigint"]));
}

#[tokio::test]
async fn a_run_is_not_found_from_another_metalake() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    let run = shop.ingest().await;
    shop.tarn.run("metalake create other").await.exits(0);
    shop.tarn
        .run(&format!("run diff {}", run.replace("default", "other")))
        .await
        .exits(1)
        .saying("does not exist");
}

#[tokio::test]
async fn text_from_the_source_cannot_steer_the_terminal() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.ingest().await;
    shop.unity.put("table", ORDERS, json!({"comment": "\u{1b}[2J\nremoved table x"}));
    let shown = shop.tarn.run(&format!("run diff {}", shop.ingest().await)).await.exits(0).stdout;
    assert!(shown.contains("changed comment: (none) -> \u{fffd}[2J removed table x\n"), "{shown:?}");
}
