//! `tarn demo`, the first thing that a newcomer runs.

use std::fs;

use tarn_test_support::{Export, Output, Setup, Tarn};

use crate::setup;

/// The server, and what it printed.
async fn demo() -> (Tarn, Vec<String>) {
    demo_on(setup().await).await
}

async fn demo_on(setup: Setup) -> (Tarn, Vec<String>) {
    let mut tarn = setup.launch(setup.bare(&["demo", "--listen", "127.0.0.1:0"])).await;
    let printed = tarn.stdout.by_ref().take_while(|line| !line.starts_with("Serving on")).collect();
    (tarn, printed)
}

/// Runs a command as the demo suggests: with the URL, and no token.
async fn suggested(tarn: &Tarn, args: &[&str]) -> Output {
    let mut command = tarn.command(args);
    command.env_remove("TARN_TOKEN");
    Output::of(command).await.exits(0)
}

#[tokio::test]
async fn the_demo_discovers_keys_and_views_on_views_and_prints_them() {
    let (tarn, printed) = demo().await;
    let export = Export::parse(&suggested(&tarn, &["export"]).await.stdout);

    assert_eq!(export.assets.len(), 13);
    for name in export.names().iter().filter(|name| name.contains('.')) {
        assert!(printed.iter().any(|line| line.contains(name.as_str())), "{name} is not in {printed:#?}");
    }
    assert_eq!(
        export.edges_of("FOREIGN_KEY"),
        [
            "shop.main.order_lines -> shop.main.orders",
            "shop.main.order_lines -> shop.main.products",
            "shop.main.orders -> shop.main.customers",
            "warehouse.main.stock -> warehouse.main.depots",
        ]
    );
    assert_eq!(
        export.edges_of("VIEW_OF"),
        [
            "shop.main.customer_value -> shop.main.revenue_by_country",
            "shop.main.customers -> shop.main.customer_value",
            "shop.main.order_lines -> shop.main.order_totals",
            "shop.main.order_totals -> shop.main.customer_value",
            "shop.main.orders -> shop.main.order_totals",
            "shop.main.products -> shop.main.order_totals",
            "warehouse.main.depots -> warehouse.main.restock_plan",
            "warehouse.main.low_stock -> warehouse.main.restock_plan",
            "warehouse.main.stock -> warehouse.main.low_stock",
        ]
    );
}

#[tokio::test]
async fn every_command_that_the_demo_suggests_works() {
    let (tarn, printed) = demo().await;
    assert!(printed.contains(&format!("  export TARN_URL={}", tarn.url)), "{printed:#?}");

    assert!(printed.iter().any(|line| line.contains("cargo install")), "{printed:#?}");
    try_suggestions(&tarn, &printed).await;
}

async fn try_suggestions(tarn: &Tarn, printed: &[String]) {
    let commands: Vec<&str> =
        printed.iter().filter_map(|line| line.trim().strip_prefix(&crate::program())).collect();
    assert!(commands.len() >= 3, "{printed:#?}");
    for line in commands {
        let mut parts = line.split('\'');
        let words = parts.next().unwrap().split_whitespace().chain(parts.next());
        let output = suggested(tarn, &words.collect::<Vec<_>>()).await;
        assert!(!output.stdout.is_empty(), "{line}");
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn with_a_worker_the_demo_shows_a_flow_that_a_table_triggered() {
    let (tarn, printed) = demo_on(setup().await.with_worker()).await;
    for total in ["DE  165", "FR  140", "NO  210"] {
        assert!(printed.iter().any(|line| line.trim() == total), "{total} is not in {printed:#?}");
    }
    let runs = suggested(&tarn, &["run", "list", "-o", "json"]).await.stdout;
    assert!(runs.contains("TRIGGER_TABLE"), "{runs}");
    try_suggestions(&tarn, &printed).await;
}

#[tokio::test]
async fn the_demo_builds_real_databases_and_removes_them_when_it_stops() {
    let (mut tarn, _) = demo().await;
    let shop = suggested(&tarn, &["catalog", "get", "shop", "-o", "json"]).await.json();
    let file = shop["endpoint"].as_str().unwrap();
    assert_eq!(shop["provider"], "sqlite");
    assert!(fs::read(file).unwrap().starts_with(b"SQLite format 3"));

    assert_eq!(tarn.stop().await, Some(0));
    assert!(!fs::exists(file).unwrap());
}

#[tokio::test]
async fn the_demos_help_offers_only_what_it_does() {
    let setup = setup().await;
    let demo = Output::of(setup.bare(&["demo", "--help"])).await.exits(0).stdout;
    let serve = Output::of(setup.bare(&["serve", "--help"])).await.exits(0).stdout;
    let words = |help: &str| help.split_whitespace().collect::<Vec<_>>().join(" ");
    let (demo, serve) = (words(&demo), words(&serve));
    assert!(demo.contains("[default: a temporary folder"), "{demo}");
    for text in ["--database-url", "--tls-cert", "--tls-key", "the user's data folder"] {
        assert!(serve.contains(text) && !demo.contains(text), "{text}");
    }
}
