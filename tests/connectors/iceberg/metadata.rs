//! Metadata that the real servers do not write.

use serde_json::{Value, json};
use tarn_connector::{Connector, ErrorKind};
use tarn_proto::{Alteration, Asset, AssetKind};
use tarn_test_support::column;

use super::{
    at_uri, failure,
    fake::{Fake, error},
    required, spelled, table_ref,
};

fn field(id: i64, name: &str, field_type: Value) -> Value {
    json!({"id": id, "name": name, "type": field_type, "required": false})
}

fn with_fields(fields: &[Value]) -> Value {
    json!({
        "format-version": 3,
        "table-uuid": "u",
        "last-column-id": 9,
        "current-schema-id": 4,
        "schemas": [{"schema-id": 0, "fields": []}, {"schema-id": 4, "fields": fields}],
    })
}

async fn load(metadata: Value) -> Asset {
    let reply = json!({"metadata": metadata, "config": {"s3.secret-access-key": "hunter2"}});
    let fake = Fake::start(json!({}), move |_| (200, reply.clone())).await;
    at_uri(&fake.uri).get_asset(&table_ref(&["n"], "t")).await.expect("the table loads")
}

#[tokio::test]
async fn the_oldest_form_of_format_1_is_read() {
    let asset = load(json!({
        "format-version": 1,
        "current-snapshot-id": -1,
        "schema": {"type": "struct", "fields": [field(1, "at", json!("timestamptz"))]},
        "partition-spec": [
            {"name": "gone", "transform": "void", "source-id": 1},
            {"name": "at_day", "transform": "day", "source-id": 1},
        ],
    }))
    .await;
    let table = asset.table().unwrap();
    assert_eq!(spelled(&asset), [("at", "timestamptz")]);
    let partitioning: Vec<_> =
        table.partitioning.iter().map(|it| (it.column.as_str(), it.transform.as_str())).collect();
    assert_eq!(partitioning, [("at", "day")]);
    assert_eq!(table.iceberg.as_ref().unwrap().current_snapshot_id, None);
    assert!(!format!("{asset:?}").contains("hunter2"));
}

#[tokio::test]
async fn defaults_and_partitions_of_several_columns_are_read_in_format_3() {
    let place = json!({"type": "struct", "fields": [field(3, "zip", json!("int"))]});
    let count = json!({"id": 1, "name": "count", "type": "long", "required": true, "write-default": 5});
    let mut metadata = with_fields(&[count, field(2, "place", place)]);
    metadata["default-spec-id"] = json!(1);
    metadata["partition-specs"] = json!([
        {"spec-id": 0, "fields": []},
        {"spec-id": 1, "fields": [{"name": "b", "transform": "bucket[4]", "source-ids": [1, 3]}]},
    ]);
    let asset = load(metadata).await;
    assert_eq!((asset.columns[0].default_value.as_str(), asset.columns[0].nullable), ("5", false));
    assert_eq!(asset.columns[1].r#type.as_ref().unwrap().fields[0].native_id, "3");
    assert_eq!(asset.table().unwrap().partitioning[0].column, "count, place.zip");
}

#[tokio::test]
async fn an_unknown_or_too_deep_type_costs_a_warning() {
    let deep = (0..140)
        .fold(json!("int"), |element, id| json!({"type": "list", "element-id": id, "element": element}));
    let asset = load(with_fields(&[
        field(1, "new", json!("vector(3)")),
        field(2, "deep", deep),
        field(3, "id", json!("long")),
    ]))
    .await;
    assert_eq!((asset.columns.len(), asset.warnings.len()), (3, 2));
    assert_eq!(asset.columns[0].data_type, "vector(3)");
}

#[tokio::test]
async fn the_newest_hundred_snapshots_are_kept_oldest_first() {
    let mut metadata = with_fields(&[]);
    let snapshots: Vec<Value> =
        (1..=150).rev().map(|id| json!({"snapshot-id": id, "timestamp-ms": id})).collect();
    metadata["snapshots"] = Value::Array(snapshots);
    let asset = load(metadata).await;
    let kept: Vec<i64> =
        asset.table().unwrap().iceberg.as_ref().unwrap().snapshots.iter().map(|it| it.id).collect();
    assert_eq!(kept, (51..=150).collect::<Vec<i64>>());
}

#[tokio::test]
async fn a_view_is_read_at_its_current_version_in_sparks_dialect() {
    let sql = |dialect: &str, text: &str| json!({"type": "sql", "dialect": dialect, "sql": text});
    let view = json!({"metadata": {
        "view-uuid": "u",
        "current-version-id": 2,
        "schemas": [{"schema-id": 0, "fields": []}, {"schema-id": 1, "fields": [field(1, "id", json!("long"))]}],
        "versions": [
            {"version-id": 2, "schema-id": 1, "default-catalog": "lake", "default-namespace": ["a", "b"],
             "representations": [sql("trino", "select 1"), sql("Spark", "select 2")]},
            {"version-id": 3, "schema-id": 0, "representations": [sql("spark", "select 3")]},
        ],
    }});
    let config = json!({"defaults": {"view-endpoints-supported": "true"}});
    let fake = Fake::start(config, move |asked| match asked.path.as_str() {
        "/v1/namespaces/n/views/v" => (200, view.clone()),
        _ => error(404, "NoSuchTableException"),
    })
    .await;
    let asset = at_uri(&fake.uri).get_asset(&table_ref(&["n"], "v")).await.unwrap();
    assert_eq!((asset.kind(), spelled(&asset)), (AssetKind::View, vec![("id", "long")]));
    let view = asset.table().unwrap().view.as_ref().unwrap();
    assert_eq!([&view.sql, &view.dialect, &view.default_catalog], ["select 2", "spark", "lake"]);
    assert_eq!(view.default_schema_path, ["a", "b"]);
}

#[tokio::test]
async fn a_commit_keeps_what_tarn_does_not_understand_and_loses_a_race_cleanly() {
    let odd =
        json!({"id": 1, "name": "v", "type": "vector(3)", "required": false, "initial-default": [1, 2, 3]});
    let mut metadata = with_fields(std::slice::from_ref(&odd));
    metadata["current-snapshot-id"] = json!(1);
    let fake = Fake::start(json!({}), move |asked| match asked.method.as_str() {
        "GET" => (200, json!({"metadata": metadata})),
        _ => error(409, "CommitFailedException"),
    })
    .await;
    let (source, at) = (at_uri(&fake.uri), table_ref(&["n"], "t"));
    for (added, expected) in
        [(required("n", "int"), ErrorKind::Invalid), (column("n", "int"), ErrorKind::Conflict)]
    {
        assert_eq!(failure(source.alter_asset(&at, &[Alteration::AddColumn(added)]).await), Some(expected));
    }

    let commit: Value = serde_json::from_str(&fake.asked().last().unwrap().body).unwrap();
    assert_eq!(commit["updates"][0]["schema"]["fields"], json!([odd, field(10, "n", json!("int"))]));
    assert_eq!(
        commit["requirements"],
        json!([
            {"type": "assert-table-uuid", "uuid": "u"},
            {"type": "assert-current-schema-id", "current-schema-id": 4},
            {"type": "assert-last-assigned-field-id", "last-assigned-field-id": 9},
        ])
    );
}
