//! Namespaces, types and views on Iceberg's reference server.

use tarn_connector::{Connector, ErrorKind, PageRequest, iceberg::Commit};
use tarn_proto::{Alteration, AssetKind, IcebergTable, PartitionField, Schema, Table, ViewDefinition};
use tarn_test_support::schema_ref;

use super::{
    TABLES, VIEWS, create_namespace, create_plain_table, failure, names, namespaces, new_table,
    reference_server, spelled, table_ref,
};

fn of_format(format_version: u32) -> Table {
    Table { iceberg: Some(IcebergTable { format_version, ..IcebergTable::default() }), ..Table::default() }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn nested_and_odd_names_are_reached_and_dropped_by_cascade() {
    let source = reference_server();
    let top = create_namespace(&source, &["ice_nested"]).await;
    for path in [vec!["ice_nested", "b", "c"], vec!["ice_nested", "a b+c"]] {
        let schema = create_namespace(&source, &path).await;
        let at = schema.asset(AssetKind::Table, "x y+z%");
        let created = create_plain_table(&source, &at).await.unwrap();
        assert_eq!(names(&source, &schema, TABLES, 10).await.unwrap(), ["x y+z%"]);
        assert_eq!(source.get_asset(&at).await.unwrap().native_id, created.native_id);
    }
    let mut listed = namespaces(&source, 3).await.unwrap();
    listed.retain(|path| path.starts_with("ice_nested"));
    assert_eq!(listed, ["ice_nested", "ice_nested/a b+c", "ice_nested/b", "ice_nested/b/c"]);

    assert_eq!(failure(source.drop_schema(&top, false).await), Some(ErrorKind::NotEmpty));
    source.drop_schema(&top, true).await.unwrap();
    assert_eq!(failure(source.get_schema(&top).await), Some(ErrorKind::NotFound));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_dotted_level_is_no_other_name_for_a_nested_namespace() {
    let source = reference_server();
    let top = create_namespace(&source, &["ice_dots"]).await;
    let nested = create_namespace(&source, &["ice_dots", "b", "c"]).await;
    let table = nested.asset(AssetKind::Table, "t");
    create_plain_table(&source, &table).await.unwrap();

    let missing = Some(ErrorKind::NotFound);
    for path in [vec!["ice_dots.b.c"], vec!["ice_dots.b", "c"], vec!["ice_dots", "b.c"]] {
        let schema = schema_ref(&path);
        let (same, new) = (schema.asset(AssetKind::Table, "t"), schema.asset(AssetKind::Table, "u"));
        assert_eq!(failure(source.get_schema(&schema).await), missing, "{path:?}");
        assert_eq!(failure(names(&source, &schema, TABLES, 10).await), missing, "{path:?}");
        assert_eq!(failure(source.get_asset(&same).await), missing, "{path:?}");
        assert_eq!(failure(source.load_iceberg(&same).await), missing, "{path:?}");
        assert_eq!(failure(source.commit_iceberg(&same, &Commit::default()).await), missing, "{path:?}");
        assert_eq!(failure(create_plain_table(&source, &new).await), missing, "{path:?}");
        assert_eq!(failure(source.rename_iceberg(&table, &new).await), missing, "{path:?}");
        assert_eq!(failure(source.drop_asset(&same).await), missing, "{path:?}");
        assert_eq!(failure(source.drop_schema(&schema, true).await), missing, "{path:?}");
    }
    assert_eq!(names(&source, &nested, TABLES, 10).await.unwrap(), ["t"]);

    for (path, kind) in [
        (vec!["ice_dots.new"], ErrorKind::Invalid),
        (vec!["ice_dots", "x.y"], ErrorKind::Invalid),
        (vec!["ice_dots.b", "new"], ErrorKind::NotFound),
    ] {
        let created = source.create_schema(&schema_ref(&path), &Schema::default()).await;
        assert_eq!(failure(created), Some(kind), "{path:?}");
    }
    let mut listed = namespaces(&source, 100).await.unwrap();
    listed.retain(|path| path.starts_with("ice_dots"));
    assert_eq!(listed, ["ice_dots", "ice_dots/b", "ice_dots/b/c"]);
    source.drop_schema(&top, true).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_drop_between_pages_skips_no_table() {
    let source = reference_server();
    let schema = create_namespace(&source, &["ice_paging"]).await;
    for name in ["a", "b", "c", "d"] {
        create_plain_table(&source, &schema.asset(AssetKind::Table, name)).await.unwrap();
    }
    let first = source.list_assets(&schema, TABLES, &PageRequest::first(2)).await.unwrap();
    source.drop_asset(&schema.asset(AssetKind::Table, "a")).await.unwrap();
    let second =
        source.list_assets(&schema, TABLES, &PageRequest { token: first.next, size: 2 }).await.unwrap();
    let listed: Vec<&str> = second.items.iter().map(|asset| asset.short_name.as_str()).collect();
    assert_eq!(listed, ["c", "d"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn each_format_keeps_its_types() {
    let source = reference_server();
    let schema = create_namespace(&source, &["ice_types"]).await;
    let older = [
        "boolean",
        "int",
        "long",
        "float",
        "double",
        "decimal(38, 9)",
        "date",
        "time",
        "timestamp",
        "timestamptz",
        "string",
        "uuid",
        "fixed[16]",
        "binary",
        "map<string, list<struct<`a b`: decimal(9, 3) not null>>>",
    ];
    let newer = ["timestamp_ns", "timestamptz_ns", "variant", "unknown", "geometry"];
    for (version, types) in [(1, older.as_slice()), (2, older.as_slice()), (3, newer.as_slice())] {
        let labels: Vec<String> = (0..types.len()).map(|number| format!("c{number}")).collect();
        let columns: Vec<(&str, &str)> =
            labels.iter().map(String::as_str).zip(types.iter().copied()).collect();
        let at = schema.asset(AssetKind::Table, format!("v{version}"));
        source.create_asset(&at, &new_table(&columns, of_format(version))).await.unwrap();

        let asset = source.get_asset(&at).await.unwrap();
        assert_eq!(spelled(&asset), columns);
        assert!(asset.warnings.is_empty(), "{:?}", asset.warnings);
        assert_eq!(asset.table().unwrap().iceberg.as_ref().unwrap().format_version, version);
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn what_iceberg_cannot_keep_is_refused() {
    let source = reference_server();
    let schema = create_namespace(&source, &["ice_refused"]).await;
    let by_range = PartitionField { column: "c".into(), transform: "range".into(), name: String::new() };
    for (data_type, detail) in [
        ("varchar(8)", Table::default()),
        ("decimal(39, 0)", Table::default()),
        ("timestamp_ns", of_format(2)),
        ("int", of_format(9)),
        ("double", Table { primary_key: vec!["c".into()], ..Table::default() }),
        ("int", Table { partitioning: vec![by_range], ..Table::default() }),
        ("int", Table { data_source_format: "DELTA".into(), ..Table::default() }),
    ] {
        let table = new_table(&[("c", data_type)], detail);
        let created = source.create_asset(&schema.asset(AssetKind::Table, "t"), &table).await;
        assert_eq!(failure(created), Some(ErrorKind::Invalid), "{table:?}");
    }
    let orphan = create_plain_table(&source, &table_ref(&["ice_absent"], "t")).await;
    assert_eq!(failure(orphan), Some(ErrorKind::NotFound));
    assert_eq!(failure(source.get_schema(&schema_ref(&["ice_absent"])).await), Some(ErrorKind::NotFound));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_view_keeps_its_sql_and_its_id_through_a_rename() {
    let source = reference_server();
    let schema = create_namespace(&source, &["ice_views"]).await;
    let definition =
        ViewDefinition { sql: "select id from t".into(), dialect: "trino".into(), ..Default::default() };
    let mut view = new_table(&[("id", "long")], Table { view: Some(definition.clone()), ..Table::default() });
    view.set_kind(AssetKind::View);
    let at = schema.asset(AssetKind::View, "old");
    let created = source.create_asset(&at, &view).await.unwrap();
    let changes = [Alteration::SetComment("Ids".into()), Alteration::Rename("new".into())];
    source.alter_asset(&at, &changes).await.unwrap();

    let found = source.get_asset(&schema.asset(AssetKind::Table, "new")).await.unwrap();
    assert_eq!((found.kind(), found.comment.as_str()), (AssetKind::View, "Ids"));
    assert!(!found.native_id.is_empty() && found.native_id == created.native_id);
    let expected = ViewDefinition { default_schema_path: schema.path.clone(), ..definition };
    assert_eq!(found.table().unwrap().view, Some(expected));
    assert_eq!(names(&source, &schema, VIEWS, 10).await.unwrap(), ["new"]);
    assert_eq!(failure(source.drop_schema(&schema, false).await), Some(ErrorKind::NotEmpty));
}
