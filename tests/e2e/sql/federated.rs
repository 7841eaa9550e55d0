//! Tables of other catalogs.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use tarn_test_support::{
    Output, RealServer, Tarn, tool,
    unity::{FakeUnity, Flavor},
};

use super::{ORDERS, csv, sql, write};
use crate::{start, start_with_worker};

async fn unity_of(tarn: &Tarn) -> FakeUnity {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.put("catalog", "shop", json!({}));
    tarn.run(&format!("catalog create shop --provider unitycatalog -p host={}", unity.url())).await.exits(0);
    unity
}

fn stored(format: &str, folder: &Path) -> Value {
    json!({"data_source_format": format, "storage_location": format!("file://{}", folder.display())})
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn unitys_delta_and_parquet_tables_join_managed_ones() {
    let tarn = start_with_worker().await;
    let (unity, files) = (unity_of(&tarn).await, tarn.setup.files());

    write(&tarn, "names", "region,name\neu,Old\n").await;
    write(&tarn, "names", "region,name\neu,Europe\nus,America\n").await;
    let names = tarn.json("table get names").await;
    let managed =
        Path::new(names["asset"]["storage_location"].as_str().unwrap().trim_start_matches("file://"));
    assert!(Command::new("cp").arg("-r").arg(managed).arg(files.join("names")).status().unwrap().success());
    unity.put("table", "shop.sales.names", stored("DELTA", &files.join("names")));
    unity.put("table", "shop.sales.borrowed", stored("DELTA", managed));

    for (file, query) in [
        ("region=eu/part-0", "SELECT 2 AS \"Rate\""),
        ("region=us/part-0", "SELECT CAST(3 AS INT) AS rate"),
        ("region=a%2Fb/part-0", "SELECT 4 AS rate"),
        ("region=__HIVE_DEFAULT_PARTITION__/part-0", "SELECT 5 AS rate"),
        ("_temporary/region=eu/part-0", "SELECT 99 AS rate"),
    ] {
        let path = files.join("rates").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        sql(&tarn, query, &["--format", "parquet", "--out", path.to_str().unwrap()]).await.exits(0);
    }
    fs::write(files.join("rates/region=eu/.part-0.crc"), "no Parquet").unwrap();
    let mut rates = stored("PARQUET", &files.join("rates"));
    rates["columns"] = json!([
        {"name": "region", "type_text": "string", "partition_index": 0},
        {"name": "rate", "type_text": "bigint"},
        {"name": "added", "type_text": "string"},
    ]);
    unity.put("table", "shop.sales.rates", rates);

    write(&tarn, "orders", ORDERS).await;
    let joined =
        "SELECT name, sum(amount * rate) AS due FROM orders o JOIN SHOP.Sales.Rates r ON o.region = r.region
                  JOIN shop.sales.names n ON n.region = o.region GROUP BY 1 ORDER BY 1";
    for (query, expected) in [
        (joined, "name,due\nAmerica,15\nEurope,34\n"),
        ("SELECT * FROM shop.sales.rates ORDER BY rate", "region,rate,added\neu,2,\nus,3,\na/b,4,\n,5,\n"),
        ("SELECT rate FROM shop.sales.rates WHERE region = 'eu' AND rate > 1", "rate\n2\n"),
        ("SELECT name FROM shop.sales.names VERSION AS OF 0", "name\nOld\n"),
    ] {
        assert_eq!(csv(&tarn, query).await, expected, "{query}");
    }
    sql(&tarn, "SELECT * FROM shop.sales.rates VERSION AS OF 0", &[]).await.exits(1).saying("no versions");
    sql(&tarn, "SELECT * FROM shop.sales.borrowed", &[]).await.exits(1).saying("cannot be queried");

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,MODIFY_TABLE", "shop").await;
    ann.cli(&["sql", "SELECT * FROM shop.sales.names"]).await.exits(1).saying("SELECT_TABLE");
    ann.grant("SELECT_TABLE", "shop.sales.names").await;
    assert!(ann.cli(&["sql", "SELECT * FROM shop.sales.names"]).await.exits(0).stdout.contains("Europe"));
}

#[tokio::test]
async fn other_federated_tables_are_refused_by_name() {
    let tarn = start().await;
    let (unity, elsewhere) = (unity_of(&tarn).await, tempfile::tempdir().unwrap());
    unity.put("table", "shop.sales.text", stored("CSV", &tarn.setup.files()));
    unity.put("table", "shop.sales.far", stored("DELTA", elsewhere.path()));
    unity.table("shop.sales.nowhere", &[("id", "int")]);
    unity.view("shop.sales.recent", "SELECT 1");
    for (table, why) in [
        ("text", "CSV"),
        ("far", "--allow-path"),
        ("nowhere", "where its files are"),
        ("recent", "it is a view"),
    ] {
        let refused = sql(&tarn, &format!("SELECT * FROM shop.sales.{table}"), &[]).await.exits(1);
        refused.saying(&format!("shop.sales.{table} cannot be queried")).saying(why);
    }
}

#[tokio::test]
#[ignore = "needs the worker and a real server"]
async fn a_hive_table_is_the_partitions_that_its_metastore_has() {
    let (tarn, hive) = (start_with_worker().await, RealServer::shared("hive4"));
    let database = format!("sql_{}", fastrand::u32(..));
    let mut seed = Command::new(tool("python"));
    seed.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/sql/hive_tables.py"));
    seed.args([hive.get("host"), hive.get("port"), database.clone()]).arg(tarn.setup.files());
    Output::of(seed).await.exits(0);
    tarn.run(&format!("catalog create legacy --provider hive -p uri={}", hive.get("uri"))).await.exits(0);

    let visits =
        format!("SELECT day, userid, home.zipcode AS zip, seen FROM legacy.{database}.Visits ORDER BY 1");
    assert_eq!(
        csv(&tarn, &visits).await,
        "day,userid,zip,seen\n2026-01-01,1,z1,9999-12-31T00:00:00\n2026-01-02,2,z2,9999-12-31T00:00:00\n"
    );
    let scattered = sql(&tarn, &format!("SELECT * FROM legacy.{database}.scattered"), &[]).await;
    scattered.exits(1).saying("partition day=2026-01-01");
}
