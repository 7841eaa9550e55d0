//! Tables pass between Tarn and PyIceberg, on both servers.

use serde_json::{Value, json};
use tarn_connector::Connector;
use tarn_proto::{Alteration, AssetKind, PartitionField, Table};
use tarn_test_support::{RealServer, column, python};

use super::{at_uri, create_namespace, new_table, rename_column, spelled, table_ref};

struct PyIceberg {
    uri: String,
    properties: Vec<String>,
}

impl PyIceberg {
    fn on_both_servers() -> [Self; 2] {
        let weed = RealServer::shared("seaweedfs");
        let storage = vec![
            format!("s3.endpoint={}", weed.get("s3_endpoint")),
            format!("s3.access-key-id={}", weed.get("access_key")),
            format!("s3.secret-access-key={}", weed.get("secret_key")),
            "s3.region=us-east-1".to_owned(),
        ];
        [
            Self { uri: RealServer::shared("iceberg").get("uri"), properties: Vec::new() },
            Self { uri: weed.get("iceberg_uri"), properties: storage },
        ]
    }

    /// Runs a command on the table `orders`, and returns what PyIceberg then sees of it.
    fn run(&self, command: &str, namespace: &str) -> Value {
        let mut arguments = vec![command, self.uri.as_str(), namespace, "orders"];
        arguments.extend(self.properties.iter().map(String::as_str));
        serde_json::from_str(&python("iceberg_client.py", &arguments)).expect("the script prints JSON")
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tarn_reads_what_pyiceberg_wrote() {
    for client in PyIceberg::on_both_servers() {
        let seen = client.run("seed", "frompython");
        let asset = at_uri(&client.uri).get_asset(&table_ref(&["frompython"], "orders")).await.unwrap();
        assert_eq!(json!(asset.native_id), seen["uuid"]);
        assert_eq!(
            spelled(&asset),
            [("id", "long"), ("region", "string"), ("tags", "list<string>"), ("total", "decimal(9, 2)")]
        );
        for column in &asset.columns {
            assert_eq!(json!(column.native_id), seen["ids"][column.name.as_str()]);
        }
        assert_eq!((asset.comment.as_str(), asset.columns[0].comment.as_str()), ("Orders", "The order"));

        let table = asset.table().unwrap();
        assert_eq!(table.primary_key, ["id"]);
        assert_eq!(table.partitioning[0].column, "region");
        let iceberg = table.iceberg.as_ref().unwrap();
        let [first, second] = iceberg.snapshots.as_slice() else { panic!("{iceberg:?}") };
        assert_eq!(json!([first.id, second.id]), seen["snapshots"]);
        assert_eq!((iceberg.current_snapshot_id, second.parent_id), (Some(second.id), Some(first.id)));
        assert_eq!((second.operation.as_str(), second.total_records), ("append", Some(3)));
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn pyiceberg_writes_to_a_table_that_tarn_made_and_reads_it_after_tarn_changed_it() {
    for client in PyIceberg::on_both_servers() {
        let source = at_uri(&client.uri);
        let at = create_namespace(&source, &["fromtarn"]).await.asset(AssetKind::Table, "orders");
        let detail = Table {
            primary_key: vec!["id".into()],
            partitioning: vec![PartitionField { column: "region".into(), ..PartitionField::default() }],
            ..Table::default()
        };
        let columns = [("prices", "map<string, decimal(9, 2)>"), ("id", "int"), ("region", "string")];
        let created = source.create_asset(&at, &new_table(&columns, detail)).await.unwrap();
        let seen = client.run("append", "fromtarn");
        assert_eq!(seen["uuid"], json!(created.native_id));
        assert_eq!(seen["types"]["prices"], json!("map<string, decimal(9, 2)>"));
        assert_eq!((&seen["key"], &seen["partitioning"]), (&json!(["id"]), &json!({"region": "identity"})));

        let changes = [
            Alteration::SetColumnType(column("id", "long")),
            rename_column("id", "number"),
            Alteration::DropColumn("prices".into()),
            Alteration::AddColumn(column("note", "string")),
            Alteration::SetComment("Orders".into()),
        ];
        source.alter_asset(&at, &changes).await.unwrap();
        let seen = client.run("describe", "fromtarn");
        assert_eq!(seen["rows"], json!([{"number": 7, "region": "eu", "note": null}]));
        assert_eq!((&seen["types"]["number"], &seen["comment"]), (&json!("long"), &json!("Orders")));
    }
}
