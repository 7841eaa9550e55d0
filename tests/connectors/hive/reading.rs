//! Tables and views as each engine leaves them in the metastore.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tarn_connector::{Connector, ErrorKind, PageRequest};
use tarn_hive::{
    idl::{self, serde_info, storage},
    thrift::Struct,
};
use tarn_proto::{Alteration, Asset, AssetKind, DataType, NestedField, TypeKind};
use tarn_test_support::*;

use super::{
    columns_of, details,
    fake::{Answer, Fake, as_view, at, plain, properties, stored, table},
};

const PLACEHOLDER: &[(&str, &str)] = &[("col", "array<string>")];
const SPARK_PROVIDER: &str = "spark.sql.sources.provider";
const SPARK_SCHEMA: &str = "spark.sql.sources.schema";

async fn listed(sent: Struct) -> Asset {
    let fake = Fake::start(vec![sent]).await;
    all_assets(&fake.client(&[]), &schema_ref(&["db"])).await.remove(0)
}

#[tokio::test]
async fn a_broken_type_costs_a_warning_and_not_the_table() {
    let nested = "map<string,array<struct<p:decimal(9,3),n:varchar(8)>>>";
    let columns = [("id", "int"), ("m", nested), ("s", "struct<y.z:int>"), ("bad", "array<")];
    let asset = listed(table("t", &columns, &[])).await;

    let inner = DataType::structure(vec![
        NestedField::new("p", DataType::decimal(9, 3), true),
        NestedField::new("n", DataType::sized(TypeKind::Varchar, 8), true),
    ]);
    let types: Vec<DataType> = asset.columns.iter().map(|it| it.r#type.clone().unwrap()).collect();
    assert_eq!(
        types,
        [
            DataType::of(TypeKind::Integer),
            DataType::map(DataType::of(TypeKind::String), DataType::list(inner, true), true),
            DataType::structure(vec![NestedField::new("y.z", DataType::of(TypeKind::Integer), true)]),
            DataType::external("array<"),
        ]
    );
    assert_eq!((asset.columns[3].data_type.as_str(), asset.warnings.len()), ("array<", 1));
    let families: Vec<&str> = asset.columns.iter().map(|it| it.type_name.as_str()).collect();
    assert_eq!(families, ["INT", "MAP", "STRUCT", "ARRAY"]);
}

#[tokio::test]
async fn a_spark_schema_is_joined_from_its_parts_in_numeric_order() {
    let schema = json!({"type": "struct", "fields": [
        {"name": "UserId", "type": "long", "nullable": false, "metadata": {"comment": "key"}},
        {"name": "s", "type": "string", "nullable": true, "metadata": {"__CHAR_VARCHAR_TYPE_STRING": "varchar(10)"}},
        {"name": "seen", "type": {"type": "array", "elementType": "timestamp_ntz", "containsNull": true}},
        {"name": "Day", "type": "date", "nullable": true, "metadata": {}},
    ]})
    .to_string();
    let mut parameters = properties(&[
        (SPARK_PROVIDER, "json"),
        ("spark.sql.sources.schema.numParts", "12"),
        ("spark.sql.sources.schema.partCol.0", "Day"),
    ]);
    for part in 0..12_usize {
        let text = &schema[part * schema.len() / 12..(part + 1) * schema.len() / 12];
        parameters.insert(format!("{SPARK_SCHEMA}.part.{part}"), text.to_owned());
    }
    let asset = listed(table("t", PLACEHOLDER, &[]).with(idl::table::PARAMETERS, parameters)).await;

    assert_eq!(
        columns_of(&asset),
        ["UserId bigint", "s varchar(10)", "seen array<timestamp_ntz>", "Day date"]
    );
    assert_eq!((asset.columns[0].nullable, asset.columns[0].comment.as_str()), (false, "key"));
    assert_eq!(details(&asset).data_source_format, "JSON");
    assert_eq!(details(&asset).partitioning[0].column, "Day");
    assert!(asset.warnings.is_empty() && !asset.properties.keys().any(|key| key.contains(".part.")));
}

#[tokio::test]
async fn a_delta_table_without_a_schema_says_so() {
    let options = properties(&[("path", "s3://lake/t"), ("password", "CANARY-7f3")]);
    let storage = stored(PLACEHOLDER)
        .with(storage::LOCATION, "file:/warehouse/t-__PLACEHOLDER__")
        .with(storage::SERDE, Struct::default().with(serde_info::PARAMETERS, options));
    let parameters = [(SPARK_PROVIDER, "delta"), (SPARK_SCHEMA, r#"{"type":"struct","fields":[]}"#)];
    let asset = listed(table("t", &[], &parameters).with(idl::table::STORAGE, storage)).await;

    assert!(asset.columns.is_empty() && asset.columns_omitted);
    assert!(asset.warnings[0].starts_with("schema unavailable"));
    assert_eq!(asset.storage_location, "s3://lake/t");
    assert_eq!(details(&asset).data_source_format, "DELTA");
    assert!(!format!("{asset:?}").contains("CANARY"));
}

#[tokio::test]
async fn hives_own_columns_stand_where_they_are_the_truth() {
    assert_eq!(columns_of(&listed(table("t", PLACEHOLDER, &[])).await), ["col array<string>"]);

    let stale = r#"{"type":"struct","fields":[{"name":"Id","type":"integer"}]}"#;
    let widened = table("t", &[("id", "int"), ("added", "date")], &[(SPARK_SCHEMA, stale)]);
    assert_eq!(columns_of(&listed(widened).await), ["id int", "added date"]);

    let cut = listed(table("t", &[("id", "int")], &[(SPARK_PROVIDER, "parquet"), (SPARK_SCHEMA, "{")])).await;
    assert_eq!(columns_of(&cut), ["id int"]);
    assert_eq!(cut.warnings.len(), 1);
}

#[tokio::test]
async fn a_trino_view_is_decoded_and_a_broken_one_is_kept() {
    let trino_view = |payload: &str| {
        let parameters = [("presto_view", "true"), ("comment", "Presto View")];
        as_view(table("v", &[("dummy", "string")], &parameters), &format!("/* Presto View: {payload} */"))
    };
    let encoded = json!({
        "originalSql": "SELECT id FROM trips", "catalog": "hive", "schema": "geo",
        "columns": [{"name": "id", "type": "array(varchar)"}],
    });
    let asset = listed(trino_view(&BASE64_STANDARD.encode(encoded.to_string()))).await;
    let view = details(&asset).view.as_ref().unwrap();
    assert_eq!((view.sql.as_str(), view.dialect.as_str()), ("SELECT id FROM trips", "trino"));
    assert_eq!(view.default_schema_path, ["geo"]);
    assert_eq!((view.default_catalog.as_str(), asset.comment.as_str()), ("hive", ""));
    assert_eq!(asset.columns[0].type_name, "ARRAY");
    assert_eq!(columns_of(&asset), ["id array(varchar)"]);
    assert_eq!(asset.columns[0].r#type, Some(DataType::list(DataType::of(TypeKind::String), true)));

    let broken = listed(trino_view("!!!")).await;
    assert_eq!((broken.kind(), broken.columns_omitted, broken.warnings.len()), (AssetKind::View, true, 1));
}

#[tokio::test]
async fn hive_and_spark_views_say_how_their_names_resolve() {
    let expanded = "SELECT `t`.`id` FROM `db`.`t`";
    let asset =
        listed(as_view(plain("v"), "SELECT * FROM t").with(idl::table::EXPANDED_TEXT, expanded)).await;
    let view = details(&asset).view.as_ref().unwrap();
    assert_eq!((view.sql.as_str(), view.dialect.as_str()), (expanded, "hive"));

    let namespace =
        [("view.catalogAndNamespace.part.0", "spark_catalog"), ("view.catalogAndNamespace.part.1", "geo")];
    let asset = listed(as_view(table("v", &[("id", "int")], &namespace), "SELECT id FROM t")).await;
    let view = details(&asset).view.as_ref().unwrap();
    assert_eq!((view.dialect.as_str(), view.default_catalog.as_str()), ("spark", ""));
    assert_eq!(view.default_schema_path, ["geo"]);
}

#[tokio::test]
async fn an_iceberg_table_shows_its_state() {
    let parameters = [
        ("table_type", "ICEBERG"),
        ("metadata_location", "s3://lake/t/metadata/1.json"),
        ("current-snapshot-id", "42"),
        ("current-schema", r#"{"schema-id":3,"fields":[{"id":7,"name":"at","type":"timestamp"}]}"#),
        ("default-partition-spec", r#"{"fields":[{"name":"at_day","transform":"day","source-id":7}]}"#),
    ];
    let asset = listed(table("t", &[("at", "timestamp")], &parameters)).await;
    let table = details(&asset);
    let state = table.iceberg.as_ref().unwrap();
    assert_eq!(table.data_source_format, "ICEBERG");
    assert_eq!(state.metadata_location, "s3://lake/t/metadata/1.json");
    assert_eq!((state.current_snapshot_id, state.current_schema_id), (Some(42), 3));
    assert_eq!(
        (table.partitioning[0].column.as_str(), table.partitioning[0].transform.as_str()),
        ("at", "day")
    );
}

#[tokio::test]
async fn metadata_that_another_engine_owns_is_not_changed() {
    let fake = Fake::start(vec![
        table("iceberg", &[("id", "int")], &[("table_type", "iceberg")]),
        table("delta", PLACEHOLDER, &[(SPARK_PROVIDER, "DELTA")]),
        table("spark", PLACEHOLDER, &[(SPARK_PROVIDER, "csv")]),
    ])
    .await;
    let hive = fake.client(&[]);
    for name in ["iceberg", "delta", "spark"] {
        for change in [Alteration::AddColumn(column("more", "int")), Alteration::Rename("other".into())] {
            assert_eq!(hive.alter_asset(&at(name), &[change]).await.unwrap_err().kind, ErrorKind::Invalid);
        }
    }
    assert!(fake.calls_to("alter_table").is_empty());
    let refused = hive.list_partitions(&at("iceberg"), &PageRequest::first(1)).await.unwrap_err();
    assert_eq!(refused.kind, ErrorKind::Unsupported);
}

#[tokio::test]
async fn a_change_keeps_the_fields_that_tarn_does_not_know() {
    let fake = Fake::start(vec![plain("t").with(99, "from a later release")]).await;
    fake.client(&[]).alter_asset(&at("t"), &[Alteration::SetComment("new".into())]).await.unwrap();
    let arguments = fake.calls_to("alter_table").remove(0);
    assert_eq!(arguments.child(3).text(99), "from a later release");
    assert_eq!(arguments.child(3).properties(idl::table::PARAMETERS), properties(&[("comment", "new")]));
}

#[tokio::test]
async fn a_new_table_takes_nothing_that_the_metastore_added_to_another() {
    let parameters = [
        ("EXTERNAL", "TRUE"),
        ("TRANSLATED_TO_EXTERNAL", "TRUE"),
        ("external.table.purge", "TRUE"),
        ("numRows", "7"),
        ("team", "geo"),
        ("transient_lastDdlTime", "1700000000"),
    ];
    let original = table("t", &[("id", "int")], &parameters).with(idl::table::TYPE, "EXTERNAL_TABLE");
    for (location, table_type, kept) in [
        ("", "MANAGED_TABLE", properties(&[("team", "geo")])),
        ("s3://lake/t", "EXTERNAL_TABLE", properties(&[("EXTERNAL", "TRUE"), ("team", "geo")])),
    ] {
        let fake = Fake::with_fault(vec![original.clone()], |call| {
            (call.method == "create_table").then_some(Answer::Nothing)
        })
        .await;
        let hive = fake.client(&[]);
        let copy = Asset { storage_location: location.into(), ..hive.get_asset(&at("t")).await.unwrap() };
        hive.create_asset(&at("t"), &copy).await.unwrap();
        let arguments = fake.calls_to("create_table").remove(0);
        assert_eq!(arguments.child(1).text(idl::table::TYPE), table_type);
        assert_eq!(arguments.child(1).properties(idl::table::PARAMETERS), kept);
    }
}

#[tokio::test]
async fn dropping_a_view_never_drops_a_table() {
    let fake = Fake::start(vec![plain("t")]).await;
    let as_if_view = schema_ref(&["db"]).asset(AssetKind::View, "t");
    assert_eq!(fake.client(&[]).drop_asset(&as_if_view).await.unwrap_err().kind, ErrorKind::Invalid);
    assert!(fake.calls_to("drop_table").is_empty());
}
