//! Each release of the real metastore, with a Python Thrift client on the other side.

use std::path::Path;

use serde_json::{Value, json};
use tarn_connector::{Connector, ErrorKind, Guarded, PageRequest, SchemaRef};
use tarn_hive::PROVIDER;
use tarn_proto::{
    Alteration, Asset, AssetKind, Column, ColumnRename, Detail, ForeignKey, Function, PartitionField, Schema,
    Table, TableReference,
};
use tarn_test_support::*;

use super::{columns_of, details, names_of};

const RELEASES: [&str; 3] = ["hive2", "hive3", "hive4"];

async fn new_database(release: &str, name: &str) -> (Guarded, SchemaRef) {
    let hive = connect(&PROVIDER, &[("uri", RealServer::shared(release).get("uri").as_str())]);
    let database = schema_ref(&[name]);
    hive.create_schema(&database, &Schema::default()).await.unwrap();
    (hive, database)
}

fn own_client(release: &str, command: &[&str]) -> String {
    let server = RealServer::shared(release);
    let (host, port) = (server.get("host"), server.get("port"));
    let mut arguments = vec![host.as_str(), port.as_str()];
    arguments.extend_from_slice(command);
    python("hive_client.py", &arguments)
}

fn table_of(columns: &[(&str, &str)], table: Table) -> Asset {
    Asset {
        columns: columns.iter().map(|&(name, data_type)| column(name, data_type)).collect(),
        detail: Some(Detail::Table(table)),
        ..Asset::new(AssetKind::Table, "")
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn what_another_client_made_is_read() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_theirs").await;
        own_client(release, &["seed", "hive_theirs"]);

        let assets = all_assets(&hive, &database).await;
        assert_eq!(names_of(&assets), ["big", "customers", "orders", "shout"], "{release}");
        let (big, customers, orders) = (&assets[0], &assets[1], &assets[2]);
        assert_eq!(details(big).view.as_ref().unwrap().sql, "SELECT id FROM orders");
        assert_eq!(details(customers).primary_key, ["region", "id"]);
        assert_eq!(columns_of(orders), ["id bigint", "region string", "customer int", "day string"]);
        assert_eq!(details(orders).data_source_format, "PARQUET");
        let key = &details(orders).foreign_keys[0];
        assert_eq!(key.columns, ["region", "customer"]);
        assert_eq!(key.parent_columns, ["region", "id"]);
        assert_eq!(key.parent_table.as_ref().unwrap().to_string(), "hive_theirs.customers");

        let shouted = schema_ref(&["HIVE_THEIRS"]).asset(AssetKind::Table, "Orders");
        assert_eq!(&hive.get_asset(&shouted).await.unwrap(), orders, "{release}");
        let function = hive.get_asset(&database.asset(AssetKind::Function, "shout")).await.unwrap();
        assert!(
            matches!(function.detail, Some(Detail::Function(it)) if it.definition == "com.example.Shout")
        );

        let first = hive.list_partitions(&shouted, &PageRequest::first(2)).await.unwrap();
        let rest = hive.list_partitions(&shouted, &PageRequest { token: first.next, size: 2 }).await.unwrap();
        assert_eq!((first.items.len(), rest.items.len(), rest.next.is_none()), (2, 1, true));
        assert_eq!(rest.items[0].values, ["A/b=c"]);
        assert!(rest.items[0].storage_location.ends_with("/day=A%2Fb%3Dc"), "{release}");
        let gone = database.asset(AssetKind::Table, "gone");
        assert_eq!(
            hive.list_partitions(&gone, &PageRequest::first(1)).await.unwrap_err().kind,
            ErrorKind::NotFound
        );
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn what_tarn_made_is_read_by_another_client() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_ours").await;
        let parent = table_of(&[("id", "int")], Table { primary_key: vec!["id".into()], ..Table::default() });
        hive.create_asset(&database.asset(AssetKind::Table, "parent"), &parent).await.unwrap();
        let key = ForeignKey {
            name: "ours_to_parent".into(),
            columns: vec!["parent".into()],
            parent_table: Some(TableReference::from_parts(vec!["parent".into()])),
            parent_columns: vec!["id".into()],
        };
        let child = table_of(
            &[("day", "date"), ("Parent", "INTEGER"), ("m", "MAP<STRING, DECIMAL(9,3)>")],
            Table {
                data_source_format: "orc".into(),
                partitioning: vec![PartitionField { column: "day".into(), ..PartitionField::default() }],
                foreign_keys: vec![key],
                ..Table::default()
            },
        );
        let at = database.asset(AssetKind::Table, "child");
        let created = hive.create_asset(&at, &child).await.unwrap();
        let expected_type = if release == "hive4" { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" };
        assert_eq!(details(&created).table_type, expected_type);

        let changes = [Alteration::SetComment("it's changed".into()), Alteration::Rename("renamed".into())];
        hive.alter_asset(&at, &changes).await.unwrap();
        let seen: Value =
            serde_json::from_str(&own_client(release, &["describe", "hive_ours", "renamed"])).unwrap();
        let expected = json!({
            "columns": ["parent int", "m map<string,decimal(9,3)>"],
            "partition_keys": ["day date"],
            "serde": "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
            "comment": "it's changed",
            "foreign_keys": ["parent -> parent.id"],
        });
        assert_eq!(seen, expected, "{release}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_drop_deletes_managed_files_and_leaves_external_ones() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_files").await;
        let elsewhere = tempfile::tempdir().unwrap();
        for (location, stays) in
            [(String::new(), false), (format!("file://{}", elsewhere.path().display()), true)]
        {
            let at = database.asset(AssetKind::Table, "t");
            let asked = Asset { storage_location: location, ..table_of(&[("id", "int")], Table::default()) };
            let created = hive.create_asset(&at, &asked).await.unwrap();
            let file = Path::new(created.storage_location.trim_start_matches("file:")).join("data");
            std::fs::write(&file, "1").unwrap();
            hive.drop_asset(&at).await.unwrap();
            assert_eq!(file.exists(), stays, "{release}");
        }
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn what_hive_cannot_keep_is_refused() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_refusals").await;
        let at = database.asset(AssetKind::Table, "t");
        let plain = table_of(&[("id", "int")], Table::default());
        for asked in [
            table_of(&[("id", "wibble")], Table::default()),
            table_of(&[("id", "int")], Table { data_source_format: "DELTA".into(), ..Table::default() }),
            Asset { columns: vec![Column { nullable: false, ..column("id", "int") }], ..plain.clone() },
        ] {
            assert_eq!(
                hive.create_asset(&at, &asked).await.unwrap_err().kind,
                ErrorKind::Invalid,
                "{release}"
            );
        }
        hive.create_asset(&at, &plain).await.unwrap();
        let incompatible = [Alteration::SetColumnType(column("id", "array<int>"))];
        assert_eq!(
            hive.alter_asset(&at, &incompatible).await.unwrap_err().kind,
            ErrorKind::Invalid,
            "{release}"
        );
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn columns_change_unless_that_would_lose_a_key() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_columns").await;
        let changes = [
            Alteration::AddColumn(column("n", "int")),
            Alteration::RenameColumn(ColumnRename { name: "N".into(), new_name: "total".into() }),
            Alteration::SetColumnType(column("total", "bigint")),
        ];
        let plain = database.asset(AssetKind::Table, "plain");
        hive.create_asset(&plain, &table_of(&[("id", "int")], Table::default())).await.unwrap();
        assert_eq!(
            columns_of(&hive.alter_asset(&plain, &changes).await.unwrap()),
            ["id int", "total bigint"]
        );

        let keyed = database.asset(AssetKind::Table, "keyed");
        let asked = table_of(&[("id", "int")], Table { primary_key: vec!["id".into()], ..Table::default() });
        hive.create_asset(&keyed, &asked).await.unwrap();
        let refusal = hive.alter_asset(&keyed, &changes).await.err().map(|error| error.kind);
        assert_eq!(refusal, (release != "hive4").then_some(ErrorKind::Invalid), "{release}");
        assert_eq!(details(&hive.get_asset(&keyed).await.unwrap()).primary_key, ["id"], "{release}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_function_named_in_capitals_can_be_found_and_dropped() {
    for release in RELEASES {
        let (hive, database) = new_database(release, "hive_functions").await;
        let function = Function { definition: "com.example.Shout".into(), ..Function::default() };
        let asked = Asset { detail: Some(Detail::Function(function)), ..Asset::default() };
        let at = database.asset(AssetKind::Function, "Shout");
        assert_eq!(hive.create_asset(&at, &asked).await.unwrap().short_name, "shout", "{release}");
        hive.drop_asset(&at).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_padded_name_does_not_reach_the_database() {
    let (hive, database) = new_database("hive3", "hive_padded").await;
    let table = table_of(&[("id", "int")], Table::default());
    hive.create_asset(&database.asset(AssetKind::Table, "pay"), &table).await.unwrap();
    for name in [" hive_padded", "hive_padded ", "hive_padded\t", "\u{1}hive_padded"] {
        let padded = schema_ref(&[name]);
        let at = padded.asset(AssetKind::Table, "pay");
        assert_eq!(hive.get_schema(&padded).await.unwrap_err().kind, ErrorKind::Invalid, "{name:?}");
        assert_eq!(hive.get_asset(&at).await.unwrap_err().kind, ErrorKind::Invalid, "{name:?}");
        assert_eq!(hive.drop_asset(&at).await.unwrap_err().kind, ErrorKind::Invalid, "{name:?}");
    }
    assert_eq!(names_of(&all_assets(&hive, &database).await), ["pay"]);
}
