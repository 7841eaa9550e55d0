//! `tarn search`, and the call behind it.

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::SearchResult;
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

fn config(name: &str, unity: &FakeUnity, more: &str) -> String {
    format!("name: {name}\nruns:\n  - unitycatalog: {{host: \"{}\", {more}}}\n", unity.url())
}

/// A server that has discovered these tables, each given with its columns.
async fn indexed(tables: &[(&str, &[&str])]) -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    for (name, columns) in tables {
        unity.table(name, &columns.iter().map(|column| (*column, "string")).collect::<Vec<_>>());
    }
    discover(&tarn, &unity).await;
    (tarn, unity)
}

async fn discover(tarn: &Tarn, unity: &FakeUnity) {
    tarn.ingest(&config("lake", unity, "tags: [gold]"), 0).await;
}

async fn matching(tarn: &Tarn, query: &str, regex: &str) -> Vec<String> {
    let results: Vec<SearchResult> = tarn.client().search_assets(query, regex).try_collect().await.unwrap();
    results.into_iter().map(|result| result.asset.unwrap().full_name).collect()
}

/// The last part of each match's name, sorted.
async fn found(tarn: &Tarn, query: &str) -> String {
    let names = matching(tarn, query, "").await;
    let mut names: Vec<&str> =
        names.iter().map(|name| name.rsplit('.').next().unwrap().trim_matches('`')).collect();
    names.sort_unstable();
    names.join(" ")
}

async fn page(tarn: &Tarn, mut request: Value) -> Value {
    request["parent"] = json!("metalakes/default");
    tarn.call("SearchService/SearchAssets", request).await.unwrap()
}

#[tokio::test]
async fn names_rank_before_columns_and_comments_on_any_page_size() {
    let (tarn, unity) = indexed(&[
        ("c.s.a", &["id"]),
        ("c.s.b", &["id", "order_id"]),
        ("c.s.c_ordering", &["id"]),
        ("c.s.d_order", &["id"]),
        ("c.s.order", &["id"]),
        ("c.s.reorder", &["id"]),
    ])
    .await;
    unity.put("table", "c.s.a", json!({"comment": "One row per order."}));
    discover(&tarn, &unity).await;
    let ranked = ["c.s.order", "c.s.d_order", "c.s.c_ordering", "c.s.b", "c.s.a"];
    assert_eq!(matching(&tarn, "order", "").await, ranked);
    assert_eq!(matching(&tarn, "c.s.order", "").await, ranked);
    assert_eq!(matching(&tarn, "\"order\"", "").await, ["c.s.order", "c.s.d_order", "c.s.b", "c.s.a"]);

    let mut token = json!("");
    for name in ranked {
        let reply = page(&tarn, json!({"query": "order", "page_size": 1, "page_token": token})).await;
        assert_eq!(reply["results"][0]["asset"]["full_name"], name);
        token = reply["next_page_token"].clone();
    }
    assert_eq!(token, "");

    let shown = tarn.run("search order --limit 4").await.exits(0).saying("Showing 4 of 5 matches");
    let last: Vec<&str> = shown.stdout.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(last, ["c.s.b", "table", "unitycatalog", "order_id"]);
}

#[tokio::test]
async fn words_inside_names_are_found_in_any_script() {
    let (tarn, _unity) = indexed(&[
        ("c.s.HTTPServerLog2024", &["id"]),
        ("c.s.lineitems", &["id"]),
        ("c.s.客户订单表", &["电子邮箱地址"]),
        ("c.s.ЗаказыКлиентов", &["id"]),
        ("c.s.café_größe", &["id"]),
        ("c.s.📦", &["id"]),
    ])
    .await;
    for (query, name) in [
        ("server 2024", "HTTPServerLog2024"),
        ("httpserv", "HTTPServerLog2024"),
        ("LineItems", "lineitems"),
        ("订单", "客户订单表"),
        ("户", "客户订单表"),
        ("表", "客户订单表"),
        ("column:邮箱地址", "客户订单表"),
        ("订户", ""),
        ("КЛИЕНТ", "ЗаказыКлиентов"),
        ("CAFE grosse", "café_größe"),
        ("📦", "📦"),
    ] {
        assert_eq!(found(&tarn, query).await, name, "{query}");
    }
}

#[tokio::test]
async fn query_text_is_never_syntax() {
    let (tarn, _unity) = indexed(&[("c.s.orders", &["id"]), ("c.s.this_or_not", &["id"])]).await;
    for query in
        ["orders'", "\"orders", "(orders", "orders:*", "!orders &", "^orders\\", "orders\0", "-orders"]
    {
        assert_eq!(found(&tarn, query).await, "orders", "{query}");
    }
    for query in ["'", "\"", "%", "\0", "orders OR this", "NEAR(orders id)", "terms:orders", "'; --"] {
        assert_eq!(found(&tarn, query).await, "", "{query}");
    }
    assert_eq!(found(&tarn, "OR NOT").await, "this_or_not");
}

#[tokio::test]
async fn filters_narrow_and_facets_count() {
    let (tarn, unity) = indexed(&[
        ("eu.crm.people", &["customer_id", "workEmail"]),
        ("eu.sales.orders", &["customer_name", "order_id"]),
        ("us.crm.emails", &["id"]),
    ])
    .await;
    unity.view("us.crm.latest", "SELECT 1");
    discover(&tarn, &unity).await;
    tarn.ingest(&config("private", &unity, "catalogs: [eu], tags: [\"Tier 1\"]"), 0).await;
    for (query, names) in [
        ("kind:table provider:unitycatalog tag:gold column:email", "people"),
        ("column:customer_id", "people"),
        ("name:email", "emails"),
        ("kind:view kind:catalog", "eu latest us"),
        ("catalog:US schema:crm", "emails latest"),
        ("kind:table tag:gold tag:\"tier 1\"", "orders people"),
        ("tag:tier", ""),
        ("provider:postgres", ""),
    ] {
        assert_eq!(found(&tarn, query).await, names, "{query}");
    }
    assert_eq!(matching(&tarn, "kind:table", "^p.*e$").await, ["eu.crm.people"]);

    let reply = tarn.client().search_best("schema:crm", "", true, 1).await.unwrap();
    assert_eq!((reply.results.len(), reply.total_size, reply.counts_are_lower_bounds), (1, 3, false));
    let counts: Vec<String> = reply
        .facets
        .iter()
        .flat_map(|facet| facet.values.iter().map(|it| format!("{}:{}={}", facet.field, it.value, it.count)))
        .collect();
    assert_eq!(
        counts.join(" "),
        "kind:table=2 kind:view=1 provider:unitycatalog=3 catalog:us=2 catalog:eu=1 tag:gold=3 tag:Tier 1=1"
    );

    // The other ingestion keeps the table in the index, but not the tag.
    let narrowed = "catalogs: [eu], tags: [\"Tier 1\"], filter: {exclude: [orders]}";
    tarn.ingest(&config("private", &unity, narrowed), 0).await;
    assert_eq!(found(&tarn, "kind:table tag:\"tier 1\"").await, "people");
    assert_eq!(found(&tarn, "orders").await, "orders");
}

#[tokio::test]
async fn search_follows_the_index() {
    let (tarn, unity) = indexed(&[("shop.s.orders", &["fax"]), ("shop.s.drafts", &["id"])]).await;
    unity.table("shop.s.orders", &[("phone", "string")]);
    unity.remove("table", "shop.s.drafts");
    discover(&tarn, &unity).await;
    for (query, names) in [("fax", ""), ("phone", "orders"), ("drafts", "")] {
        assert_eq!(found(&tarn, query).await, names, "{query}");
    }

    tarn.run("catalog rename shop market").await.exits(0);
    assert_eq!(matching(&tarn, "catalog:market phone", "").await, ["market.s.orders"]);
    assert_eq!(found(&tarn, "catalog:shop").await, "");

    tarn.run("catalog disable market").await.exits(0);
    let reply = tarn.client().search_best("", "", true, 10).await.unwrap();
    assert_eq!((reply.results.len(), reply.total_size), (0, 0));
    tarn.run("catalog enable market").await.exits(0);
    assert_eq!(found(&tarn, "").await, "market orders");

    tarn.run("metalake create other").await.exits(0);
    let request = json!({"parent": "metalakes/other", "query": "orders"});
    let reply = tarn.call("SearchService/SearchAssets", request).await.unwrap();
    assert_eq!(reply["results"][0], Value::Null);
}

#[tokio::test]
async fn descriptions_are_found_through_runs_renames_and_returns() {
    let (tarn, unity) = indexed(&[("c.s.other", &["id"])]).await;
    let create = |name: &str, column: &str| {
        unity.put("table", name, json!({"table_id": "00000000-0000-4000-8000-00000000abcd"}));
        unity.table(name, &[("id", "string"), (column, "string")]);
    };
    let describe = async |table: &str, mut annotations: Value| {
        annotations["name"] =
            json!(format!("metalakes/default/catalogs/c/schemas/s/tables/{table}/annotations"));
        tarn.call("AnnotationService/UpdateAnnotations", json!({"annotations": annotations})).await.unwrap();
    };
    create("c.s.ledger", "fax");
    discover(&tarn, &unity).await;
    describe("ledger", json!({"description": "Quarterly revenue", "column_descriptions": {"id": "Voucher"}}))
        .await;
    assert_eq!(found(&tarn, "quarter voucher").await, "ledger");

    create("c.s.ledger", "phone");
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "quarter voucher phone").await, "ledger");

    unity.remove("table", "c.s.ledger");
    create("c.s.journal", "phone");
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "journal quarter").await, "journal");
    assert_eq!(found(&tarn, "ledger").await, "");

    unity.remove("table", "c.s.journal");
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "quarter").await, "");
    create("c.s.journal", "phone");
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "quarter").await, "journal");

    describe("journal", json!({"description": "Yearly revenue"})).await;
    assert_eq!(found(&tarn, "quarter").await, "");
    assert_eq!(found(&tarn, "yearly voucher").await, "journal");
}

#[tokio::test]
async fn the_fields_of_a_struct_count_as_columns() {
    let (tarn, unity) = indexed(&[("c.s.plain", &["address"])]).await;
    unity.table("c.s.nested", &[("addresses", "array<struct<zip_code:string>>")]);
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "column:zip_code").await, "nested");
    assert_eq!(found(&tarn, "column:element").await, "");
}

#[tokio::test]
async fn secrets_in_properties_are_not_searched() {
    let (tarn, unity) = indexed(&[("c.s.t", &["id"])]).await;
    unity.put("table", "c.s.t", json!({"properties": {"jdbc.password": "CANARY-7f3"}}));
    discover(&tarn, &unity).await;
    assert_eq!(found(&tarn, "CANARY-7f3").await, "");
    assert!(!tarn.json("search kind:table").await.to_string().contains("CANARY"));
}

/// More tables than one block of ids holds, and than one page tries a regular expression on.
#[tokio::test]
async fn counts_stop_early_but_paging_reaches_every_match() {
    const TABLES: usize = 21_000;
    let tarn = start().await;
    let mut sources = String::from("runs:\n");
    // SQLite slows down with the number of tables in one file.
    for file in 0..TABLES / 1000 {
        let path = tarn.setup.files().join(format!("{file}.db"));
        let tables: String = (0..1000).map(|n| format!("CREATE TABLE event_{file}_{n} (id);")).collect();
        rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("BEGIN; {tables} COMMIT")).unwrap();
        sources += &format!("  - sqlite: {{catalog: c{file}, path: \"{}\"}}\n", path.display());
    }
    tarn.ingest(&sources, 0).await;

    let reply = tarn.client().search_best("eve", "", false, 5).await.unwrap();
    assert_eq!((reply.results.len(), reply.total_size, reply.counts_are_lower_bounds), (5, 2000, true));
    let mut names = matching(&tarn, "eve", "").await;
    assert_eq!(names.len(), TABLES);
    let last = names[TABLES - 1].clone();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names.len(), TABLES);

    let regex = format!("^{}$", last.rsplit('.').next().unwrap());
    assert_eq!(matching(&tarn, "", &regex).await, [last]);

    // What is hidden uses up neither the count nor a page.
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "c20").await;
    let reply = ann.client().search_best("eve", "", false, 5).await.unwrap();
    assert_eq!((reply.results.len(), reply.total_size, reply.counts_are_lower_bounds), (5, 1000, false));
}

#[tokio::test]
async fn mistakes_are_refused_with_a_hint() {
    let tarn = start().await;
    tarn.run("search kind:tabel").await.exits(2).saying("use one of catalog, table, view");
    tarn.run("search provider:nope").await.exits(2).saying("is not a provider");
    tarn.run("search tag:").await.exits(2).saying("needs a value");
    tarn.run("search --regex *_old").await.exits(2).saying("not a glob");
    tarn.cli(&["search", &"a".repeat(1025)]).await.exits(2).saying("at most 1024 bytes");
    tarn.cli(&["search", &"a ".repeat(65)]).await.exits(2).saying("at most 64 words");
    assert_eq!(tarn.run("search nothing").await.exits(0).saying("Nothing in the index matches").stdout, "");
}
