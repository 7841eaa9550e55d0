//! Objects that the server's own client made, read through Tarn.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tarn_connector::{Connector, ErrorKind, Listing, PageRequest};
use tarn_proto::{AssetKind, DataType, Detail, TypeKind};
use tarn_test_support::all_assets;

use super::{Database, relay};

const TABLES: Listing = Listing { kinds: &[AssetKind::Table, AssetKind::View], with_columns: true };

on_both_servers!(
    types_and_defaults_are_read,
    keys_and_partitioning_are_read,
    functions_are_read,
    names_that_differ_in_case_stay_apart,
    a_broken_view_costs_only_its_columns,
    queries_do_not_grow_with_tables,
    a_failed_column_read_is_an_error,
);

async fn types_and_defaults_are_read(database: Database) {
    database.run(&["CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY COMMENT 'the key', \
        paid boolean DEFAULT 1, total decimal(10,2), note varchar(9) DEFAULT 'it''s', seen timestamp(3) NULL, \
        size enum('s','m)'), doc json) COMMENT 'Orders'"]);
    let asset = database.connect().get_asset(&database.table("t")).await.unwrap();

    let types: Vec<DataType> = asset.columns.iter().map(|column| column.r#type.clone().unwrap()).collect();
    let expected = [
        DataType { unsigned: true, ..DataType::of(TypeKind::Long) },
        DataType::of(TypeKind::Boolean),
        DataType::decimal(10, 2),
        DataType::sized(TypeKind::Varchar, 9),
        DataType { precision: Some(3), ..DataType::of(TypeKind::TimestampTz) },
        DataType::external("enum('s','m)')"),
        if database.is_mariadb { DataType::of(TypeKind::String) } else { DataType::external("json") },
    ];
    assert_eq!(types, expected);
    let defaults: Vec<&str> = asset.columns.iter().map(|column| column.default_value.as_str()).collect();
    assert_eq!(defaults, ["", "1", "", "'it''s'", "", "", ""]);
    let id = &asset.columns[0];
    assert_eq!(id.data_type, if database.is_mariadb { "bigint(20) unsigned" } else { "bigint unsigned" });
    assert_eq!((id.auto_increment, id.nullable, id.comment.as_str()), (true, false, "the key"));
    assert_eq!((asset.comment.as_str(), asset.properties["engine"].as_str()), ("Orders", "InnoDB"));
    assert!(asset.warnings.is_empty(), "{:?}", asset.warnings);
}

async fn keys_and_partitioning_are_read(database: Database) {
    database.run(&[
        "CREATE TABLE parent (a int, b int, PRIMARY KEY (b, a))",
        "CREATE TABLE child (x int, y int, CONSTRAINT up FOREIGN KEY (y, x) REFERENCES parent (b, a))",
        "CREATE TABLE split (a int, b date) PARTITION BY RANGE COLUMNS (a) SUBPARTITION BY HASH (year(b)) \
         SUBPARTITIONS 2 (PARTITION p0 VALUES LESS THAN (1), PARTITION p1 VALUES LESS THAN (2))",
    ]);
    let assets = all_assets(&database.connect(), &database.schema()).await;
    let tables: Vec<_> = assets.iter().map(|asset| asset.table().unwrap()).collect();
    let [child, parent, split] = tables.as_slice() else { panic!("{assets:?}") };

    assert_eq!(parent.primary_key, ["b", "a"]);
    let [key] = child.foreign_keys.as_slice() else { panic!("{child:?}") };
    assert_eq!(key.columns, ["y", "x"]);
    assert_eq!(key.parent_columns, ["b", "a"]);
    assert_eq!(key.parent_table.as_ref().unwrap().to_string(), format!("{}.parent", database.name));
    let fields: Vec<_> =
        split.partitioning.iter().map(|it| (it.column.as_str(), it.transform.as_str())).collect();
    assert_eq!(fields, [("a", "range"), ("year(`b`)", "hash")]);
}

async fn functions_are_read(database: Database) {
    database.run(&[
        "CREATE FUNCTION Tax(net decimal(5,2), region char(2)) RETURNS double DETERMINISTIC COMMENT 'VAT' RETURN net / 5",
        "CREATE PROCEDURE tax(other int) SELECT 1",
    ]);
    let source = database.connect();
    let asset = source.get_asset(&database.schema().asset(AssetKind::Function, "tax")).await.unwrap();
    assert_eq!((asset.short_name.as_str(), asset.comment.as_str()), ("Tax", "VAT"));
    let Some(Detail::Function(function)) = &asset.detail else { panic!("{asset:?}") };
    let parameters: Vec<_> =
        function.parameters.iter().map(|it| (it.name.as_str(), it.data_type.as_str())).collect();
    assert_eq!(parameters, [("net", "decimal(5,2)"), ("region", "char(2)")]);
    assert_eq!((function.return_type.as_str(), function.definition.as_str()), ("double", "RETURN net / 5"));

    assert_eq!(all_assets(&source, &database.schema()).await, [asset]);
    assert_eq!(source.drop_schema(&database.schema(), false).await.unwrap_err().kind, ErrorKind::NotEmpty);
}

async fn names_that_differ_in_case_stay_apart(database: Database) {
    database.run(&[
        "CREATE TABLE LineItems (Qty int)",
        "CREATE TABLE lineitems (other int)",
        "CREATE VIEW Totals AS SELECT Qty FROM LineItems",
    ]);
    let source = database.connect();
    let (mut request, mut seen) = (PageRequest::first(1), Vec::new());
    loop {
        let page = source.list_assets(&database.schema(), TABLES, &request).await.unwrap();
        for asset in page.items {
            seen.extend(asset.columns.iter().map(|column| format!("{}.{}", asset.short_name, column.name)));
        }
        request.token = page.next;
        if request.token.is_none() {
            break;
        }
    }
    assert_eq!(seen, ["LineItems.Qty", "Totals.Qty", "lineitems.other"]);
    assert_eq!(source.get_asset(&database.table("LINEITEMS")).await.unwrap_err().kind, ErrorKind::NotFound);

    let totals = source.get_asset(&database.table("Totals")).await.unwrap();
    assert_eq!((totals.kind(), totals.comment.as_str()), (AssetKind::View, ""));
    let view = totals.table().unwrap().view.clone().unwrap();
    let read = tarn_sql::tables_read(&view.sql, tarn_sql::Dialect::named(&view.dialect)).unwrap();
    assert_eq!(read, [[database.name, "LineItems"]]);
}

async fn a_broken_view_costs_only_its_columns(database: Database) {
    database.run(&["CREATE TABLE gone (a int)", "CREATE VIEW v AS SELECT a FROM gone", "DROP TABLE gone"]);
    let page =
        database.connect().list_assets(&database.schema(), TABLES, &PageRequest::first(9)).await.unwrap();
    let [view] = page.items.as_slice() else { panic!("{page:?}") };
    assert!(view.columns_omitted && view.comment.is_empty() && !view.warnings.is_empty(), "{view:?}");
    assert!(view.table().unwrap().view.as_ref().unwrap().sql.contains("`gone`"));
}

async fn queries_do_not_grow_with_tables(database: Database) {
    let queries = Arc::new(AtomicUsize::new(0));
    let counter = queries.clone();
    let source = relay::connect(&database, move |query| {
        counter.fetch_add(1, Ordering::Relaxed);
        Some(query.to_owned())
    })
    .await;
    source.test(None).await.unwrap();

    let mut counts = Vec::new();
    for numbers in [0..2, 2..60_usize] {
        let total = numbers.end;
        let create = |number: usize| {
            format!("CREATE TABLE t{number} (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2")
        };
        let statements: Vec<String> = numbers.map(create).collect();
        database.run(&statements.iter().map(String::as_str).collect::<Vec<_>>());
        queries.store(0, Ordering::Relaxed);
        let page = source.list_assets(&database.schema(), TABLES, &PageRequest::first(100)).await.unwrap();
        assert_eq!(page.items.iter().filter(|asset| asset.columns.len() == 1).count(), total);
        counts.push(queries.load(Ordering::Relaxed));
    }
    assert_eq!(counts, [7, 7]);
}

async fn a_failed_column_read_is_an_error(database: Database) {
    database.run(&["CREATE TABLE t (a int, b int, c int)"]);
    let source =
        relay::connect(&database, |query| (!query.contains(".COLUMNS")).then(|| query.to_owned())).await;
    let error = source.list_assets(&database.schema(), TABLES, &PageRequest::first(9)).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable, "{error}");
    // The broken connection is not used again.
    assert_eq!(source.get_schema(&database.schema()).await.unwrap().path, [database.name]);
}
