//! Schema evolution and identity on Iceberg's reference server.

use tarn_connector::{Connector, ErrorKind};
use tarn_proto::{Alteration, AssetKind, PartitionField, Table};
use tarn_test_support::column;

use super::{
    create_namespace, create_plain_table, failure, new_table, reference_server, rename_column, required,
    spelled,
};

#[tokio::test]
#[ignore = "needs a real server"]
async fn native_ids_follow_renames_and_are_never_reused() {
    let source = reference_server();
    let schema = create_namespace(&source, &["ice_identity"]).await;
    let at = schema.asset(AssetKind::Table, "people");
    let people = new_table(&[("mail", "string"), ("age", "int")], Table::default());
    let before = source.create_asset(&at, &people).await.unwrap();
    let changes = [
        rename_column("mail", "email"),
        Alteration::Rename("persons".into()),
        Alteration::DropColumn("age".into()),
        Alteration::AddColumn(column("age", "int")),
    ];
    source.alter_asset(&at, &changes).await.unwrap();

    let after = source.get_asset(&schema.asset(AssetKind::Table, "persons")).await.unwrap();
    assert_eq!(after.native_id, before.native_id);
    let ids: Vec<_> = after.columns.iter().map(|it| (it.name.as_str(), it.native_id.as_str())).collect();
    assert_eq!(ids, [("email", "1"), ("age", "3")]);
    assert_ne!(source.create_asset(&at, &people).await.unwrap().native_id, before.native_id);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_table_can_return_to_an_earlier_schema() {
    let source = reference_server();
    let at = create_namespace(&source, &["ice_return"]).await.asset(AssetKind::Table, "t");
    let before = create_plain_table(&source, &at).await.unwrap();
    source.alter_asset(&at, &[Alteration::AddColumn(required("extra", "list<int>"))]).await.unwrap();
    let after = source.alter_asset(&at, &[Alteration::DropColumn("extra".into())]).await.unwrap();
    assert_eq!(after.columns, before.columns);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_change_that_would_break_readers_is_refused_with_all_its_companions() {
    let source = reference_server();
    let at = create_namespace(&source, &["ice_unsafe"]).await.asset(AssetKind::Table, "t");
    let columns = [("id", "long"), ("day", "date"), ("total", "decimal(9, 2)")];
    let detail = Table {
        primary_key: vec!["id".into()],
        partitioning: vec![PartitionField { column: "day".into(), ..PartitionField::default() }],
        ..Table::default()
    };
    source.create_asset(&at, &new_table(&columns, detail)).await.unwrap();
    for change in [
        Alteration::SetColumnType(column("id", "int")),
        Alteration::SetColumnType(column("total", "decimal(12, 3)")),
        Alteration::SetColumnNullable(column("id", "")),
        Alteration::DropColumn("id".into()),
        Alteration::DropColumn("day".into()),
        Alteration::DropColumn("absent".into()),
        Alteration::AddColumn(column("extra", "variant")),
    ] {
        let changes = [Alteration::Rename("other".into()), Alteration::SetComment("Changed".into()), change];
        assert_eq!(failure(source.alter_asset(&at, &changes).await), Some(ErrorKind::Invalid), "{changes:?}");
    }
    let asset = source.get_asset(&at).await.unwrap();
    assert_eq!((spelled(&asset), asset.comment.as_str()), (columns.to_vec(), ""));
}
