//! What Tarn makes, read by psql.

use tarn_connector::{Connector, ErrorKind};
use tarn_proto::{
    Alteration, Asset, AssetKind, Column, DataType, Detail, ForeignKey, PartitionField, Schema, Table,
    TableReference,
};
use tarn_test_support::*;

use super::{Database, column_names, get_table, table_ref};

fn table_of(name: &str, columns: Vec<Column>) -> Asset {
    Asset { columns, ..Asset::new(AssetKind::Table, name) }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn psql_uses_a_table_that_tarn_created() {
    let database =
        Database::create("interop", "CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (7)");
    let columns = vec![
        Column { auto_increment: true, nullable: false, ..column("id", "bigint") },
        column("buyer", "int"),
        Column { name: "total".into(), r#type: Some(DataType::decimal(8, 2)), ..Column::default() },
    ];
    let table = Table {
        primary_key: vec!["id".into()],
        foreign_keys: vec![ForeignKey {
            columns: vec!["buyer".into()],
            parent_table: Some(TableReference::from_parts(vec!["users".into()])),
            ..ForeignKey::default()
        }],
        partitioning: vec![PartitionField {
            column: "id".into(),
            transform: "range".into(),
            name: String::new(),
        }],
        ..Table::default()
    };
    let orders = Asset { detail: Some(Detail::Table(table)), ..table_of("orders", columns) };
    database.connect().create_asset(&table_ref("public", "orders"), &orders).await.unwrap();

    database.psql("CREATE TABLE rest PARTITION OF orders DEFAULT");
    assert_eq!(database.psql("INSERT INTO orders (buyer, total) VALUES (7, 1.5) RETURNING *"), "1|7|1.50");
    assert_eq!(
        database.psql(
            "SELECT pg_get_constraintdef(oid) FROM pg_constraint
             WHERE conrelid = 'orders'::regclass AND contype IN ('f', 'p') ORDER BY contype"
        ),
        "FOREIGN KEY (buyer) REFERENCES users(id)\nPRIMARY KEY (id)"
    );
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn names_and_comments_stay_text() {
    let database =
        Database::create("quoting", "ALTER DATABASE test_quoting SET standard_conforming_strings = off");
    let source = database.connect();
    let odd = r#"É"; it\'s $1 {compare} --"#;
    source
        .create_schema(&schema_ref(&[odd]), &Schema { comment: odd.into(), ..Schema::default() })
        .await
        .unwrap();
    let columns = vec![Column { comment: odd.into(), ..column(odd, "int") }];
    let asset = Asset { comment: odd.into(), ..table_of(odd, columns) };
    let created = source.create_asset(&table_ref(odd, odd), &asset).await.unwrap();
    let seen = database.psql(&format!(
        "SELECT nspname, obj_description(n.oid, 'pg_namespace'), relname, obj_description(c.oid, 'pg_class'),
                attname, col_description(c.oid, 1)
         FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
         WHERE c.oid = {} AND attnum = 1",
        created.native_id
    ));
    assert_eq!(seen, [odd; 6].join("|"));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_data_type_is_only_ever_a_type() {
    let database =
        Database::create("data_type", "CREATE TABLE kept (a int); CREATE TYPE mood AS ENUM ('calm')");
    let (source, kept) = (database.connect(), table_ref("public", "kept"));
    for text in ["int); DROP TABLE public.kept; --", "int, b int", "int DEFAULT 1", "int USING 0", "nonesuch"]
    {
        let asset = table_of("t", vec![column("a", text)]);
        let error = source.create_asset(&table_ref("public", "t"), &asset).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid, "{text}: {error}");
        for change in [Alteration::AddColumn(column("c", text)), Alteration::SetColumnType(column("a", text))]
        {
            let error = source.alter_asset(&kept, &[change]).await.unwrap_err();
            assert_eq!(error.kind, ErrorKind::Invalid, "{text}: {error}");
        }
    }
    source.alter_asset(&kept, &[Alteration::AddColumn(column("m", "public.mood[]"))]).await.unwrap();
    let sql = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 2";
    assert_eq!(database.psql(sql), "kept|a\nkept|m");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_name_that_is_too_long_does_not_reach_its_shorter_twin() {
    let (longest, too_long) = ("n".repeat(63), "n".repeat(64));
    let source = Database::create("long_names", &format!("CREATE TABLE {longest} (a int)")).connect();
    let at = table_ref("public", &too_long);
    assert_eq!(source.drop_asset(&at).await.unwrap_err().kind, ErrorKind::NotFound);
    let error = source.create_asset(&at, &table_of(&too_long, vec![column("b", "int")])).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Invalid);
    assert_eq!(column_names(&get_table(&source, "public", &longest).await), ["a"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn changes_apply_together_and_never_cut_data() {
    let database = Database::create("atomic", "CREATE TABLE t (a text); INSERT INTO t VALUES ('long')");
    let (source, at) = (database.connect(), table_ref("public", "t"));
    let changes =
        |data_type: &str| [Alteration::Rename("u".into()), Alteration::SetColumnType(column("a", data_type))];

    assert_eq!(source.alter_asset(&at, &changes("varchar(2)")).await.unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(database.psql("SELECT a, pg_typeof(a) FROM t"), "long|text");
    assert_eq!(source.alter_asset(&at, &changes("varchar(4)")).await.unwrap().short_name, "u");
    assert_eq!(database.psql("SELECT a, pg_typeof(a) FROM u"), "long|character varying");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_drop_takes_nothing_from_other_schemas() {
    let database = Database::create(
        "drops",
        "CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY); CREATE VIEW s.inside AS SELECT * FROM s.t;
         CREATE MATERIALIZED VIEW public.outside AS SELECT * FROM s.t",
    );
    let (source, schema) = (database.connect(), schema_ref(&["s"]));
    assert_eq!(source.drop_asset(&table_ref("s", "t")).await.unwrap_err().kind, ErrorKind::NotEmpty);
    assert_eq!(
        source.drop_asset(&schema.asset(AssetKind::View, "t")).await.unwrap_err().kind,
        ErrorKind::Invalid
    );
    let error = source.drop_schema(&schema, true).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::NotEmpty);
    assert!(error.message.contains("public.outside"), "{error}");

    source.drop_asset(&schema_ref(&["public"]).asset(AssetKind::View, "outside")).await.unwrap();
    source.drop_schema(&schema, true).await.unwrap();
    assert_eq!(database.psql("SELECT count(*) FROM pg_namespace WHERE nspname = 's'"), "0");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn views_are_renamed_and_commented() {
    let database = Database::create(
        "views",
        "CREATE VIEW plain AS SELECT 1; CREATE MATERIALIZED VIEW stored AS SELECT 1",
    );
    let source = database.connect();
    for name in ["plain", "stored"] {
        let changes = [Alteration::Rename(format!("{name}_2")), Alteration::SetComment("One".into())];
        source.alter_asset(&schema_ref(&["public"]).asset(AssetKind::View, name), &changes).await.unwrap();
        assert_eq!(
            database.psql(&format!("SELECT obj_description('{name}_2'::regclass, 'pg_class')")),
            "One"
        );
    }
}
