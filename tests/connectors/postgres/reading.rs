//! What psql makes, read through Tarn.

use tarn_connector::{CatalogRef, Connector, ErrorKind, PageRequest};
use tarn_postgres::PROVIDER;
use tarn_proto::{Asset, AssetKind, DataType, Detail, ForeignKey, TableReference, TypeKind};
use tarn_test_support::*;

use super::{Database, RELATIONS, column_names, get_table, names, relay::Relay, server_address, table_ref};

fn dependencies(asset: &Asset) -> Vec<String> {
    let view = asset.table().and_then(|table| table.view.as_ref()).expect("it is a view");
    view.dependencies.iter().map(ToString::to_string).collect()
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn columns_keep_their_spelling_and_gain_a_meaning() {
    let database = Database::create(
        "types",
        "CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN price AS numeric(8, 2) NOT NULL;
         CREATE TABLE t (id serial, code varchar(9) DEFAULT 'x', tags text[], doc jsonb, m mood, p price,
                         twice int GENERATED ALWAYS AS (id * 2) STORED) WITH (fillfactor = 70);
         COMMENT ON TABLE t IS 'All sorts'; COMMENT ON COLUMN t.code IS 'Short'",
    );
    let asset = get_table(&database.connect(), "public", "t").await;
    let expected = [
        ("integer", DataType::of(TypeKind::Integer), false),
        ("character varying(9)", DataType::sized(TypeKind::Varchar, 9), true),
        ("text[]", DataType::list(DataType::of(TypeKind::String), true), true),
        ("jsonb", DataType::external("jsonb"), true),
        ("public.mood", DataType::external("public.mood"), true),
        ("public.price", DataType::decimal(8, 2), false),
        ("integer", DataType::of(TypeKind::Integer), true),
    ];
    let read: Vec<_> = asset
        .columns
        .iter()
        .map(|it| (it.data_type.as_str(), it.r#type.clone().unwrap(), it.nullable))
        .collect();
    assert_eq!(read, expected);
    assert!(asset.columns[0].auto_increment && !asset.columns[1].auto_increment);
    assert_eq!(asset.columns[1].default_value, "'x'::character varying");
    assert_eq!(asset.columns[6].default_value, "");
    assert_eq!((asset.comment.as_str(), asset.columns[1].comment.as_str()), ("All sorts", "Short"));
    assert_eq!(asset.properties["fillfactor"], "70");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn names_that_differ_in_case_or_schema_stay_apart() {
    let database = Database::create(
        "names",
        r#"CREATE SCHEMA eu; CREATE TABLE eu.invoices (id int);
           CREATE SCHEMA us; CREATE TABLE us.invoices (id int, tax int);
           CREATE TABLE "Ledger" (a int); CREATE VIEW over_upper AS SELECT * FROM "Ledger";
           CREATE TABLE ledger (b int); CREATE MATERIALIZED VIEW over_lower AS SELECT * FROM ledger"#,
    );
    let source = database.connect();
    let schemas = all_schemas(&source, &CatalogRef::default()).await;
    assert_eq!(schemas.iter().map(|schema| schema.path.concat()).collect::<Vec<_>>(), ["eu", "public", "us"]);
    assert_eq!(column_names(&get_table(&source, "eu", "invoices").await), ["id"]);
    assert_eq!(column_names(&get_table(&source, "us", "invoices").await), ["id", "tax"]);

    let assets = all_assets(&source, &schema_ref(&["public"])).await;
    assert_eq!(names(&assets), ["Ledger", "ledger", "over_lower", "over_upper"]);
    assert_eq!((column_names(&assets[0]), column_names(&assets[1])), (vec!["a"], vec!["b"]));
    assert_eq!(dependencies(&assets[2]), ["public.ledger"]);
    assert_eq!(dependencies(&assets[3]), ["public.Ledger"]);
    assert_eq!(assets[2].kind(), AssetKind::View);
    assert_eq!(assets[2].table().unwrap().table_type, "MATERIALIZED_VIEW");
    assert_eq!(source.get_asset(&table_ref("public", "LEDGER")).await.unwrap_err().kind, ErrorKind::NotFound);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_view_names_its_real_table_whatever_the_roles_search_path() {
    let database = Database::create(
        "search_path",
        "CREATE SCHEMA fin; CREATE SCHEMA rpt; CREATE TABLE fin.rates (r int); CREATE TABLE public.rates (r int);
         SET search_path = fin, public; CREATE VIEW rpt.v AS SELECT * FROM rates;
         CREATE ROLE path_crawler LOGIN PASSWORD 'crawler-secret'; GRANT USAGE ON SCHEMA fin, rpt TO path_crawler;
         ALTER ROLE path_crawler SET search_path = fin, public",
    );
    let url = format!("postgres://path_crawler:crawler-secret@{}/{}", server_address(), database.name);
    let asset = get_table(&connect(&PROVIDER, &[("url", url.as_str())]), "rpt", "v").await;
    assert_eq!(dependencies(&asset), ["fin.rates"]);
    let view = asset.table().unwrap().view.as_ref().unwrap();
    assert!(view.sql.ends_with("FROM fin.rates"), "{}", view.sql);
    assert_eq!(view.dialect, "postgresql");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn native_ids_follow_renames() {
    let database = Database::create("renames", "CREATE TABLE people (old int, mail text)");
    let source = database.connect();
    let before = get_table(&source, "public", "people").await;
    assert_eq!(before.native_id, database.psql("SELECT 'people'::regclass::oid"));
    assert_eq!(before.columns[1].native_id, "2");

    database.psql(
        "ALTER TABLE people DROP old; ALTER TABLE people RENAME mail TO email;
         ALTER TABLE people RENAME TO persons; CREATE TABLE people (mail text)",
    );
    let after = get_table(&source, "public", "persons").await;
    assert_eq!(after.native_id, before.native_id);
    assert_eq!((after.columns[0].name.as_str(), after.columns[0].native_id.as_str()), ("email", "2"));
    assert_ne!(get_table(&source, "public", "people").await.native_id, before.native_id);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn keys_and_views_reach_a_partitioned_table_and_not_its_partitions() {
    let database = Database::create(
        "keys",
        "CREATE SCHEMA core; CREATE TABLE core.parent (a int, b text, PRIMARY KEY (b, a)) PARTITION BY RANGE (a);
         CREATE TABLE core.low PARTITION OF core.parent FOR VALUES FROM (0) TO (5);
         CREATE TABLE child (x int, y text, CONSTRAINT link FOREIGN KEY (y, x) REFERENCES core.parent (b, a))
             PARTITION BY HASH (substr(y, 1, 2), x);
         CREATE VIEW v AS SELECT * FROM core.low",
    );
    let source = database.connect();
    assert_eq!(get_table(&source, "core", "parent").await.table().unwrap().primary_key, ["b", "a"]);
    assert_eq!(dependencies(&get_table(&source, "public", "v").await), ["core.parent"]);

    let child = get_table(&source, "public", "child").await.table().cloned().unwrap();
    let link = ForeignKey {
        name: "link".into(),
        columns: vec!["y".into(), "x".into()],
        parent_table: Some(TableReference::from_parts(vec!["core".into(), "parent".into()])),
        parent_columns: vec!["b".into(), "a".into()],
    };
    assert_eq!(child.foreign_keys, [link]);
    let fields: Vec<_> =
        child.partitioning.iter().map(|it| (it.column.as_str(), it.transform.as_str())).collect();
    assert_eq!(fields, [("substr(y, 1, 2)", "hash"), ("x", "hash")]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn queries_grow_neither_with_partitions_nor_with_tables() {
    let database = Database::create(
        "many",
        "CREATE TABLE events (day int PRIMARY KEY) PARTITION BY LIST (day); CREATE SCHEMA wide",
    );
    let relay = Relay::start(&database).await;
    let (public, page) = (schema_ref(&["public"]), PageRequest::first(100));
    relay.source.list_assets(&public, RELATIONS, &page).await.unwrap();
    let baseline = relay.take_query_count();
    assert!((1..=6).contains(&baseline), "{baseline}");

    // The commits keep the locks within the server's lock table.
    database.psql(
        "DO $$ BEGIN FOR n IN 1..3000 LOOP
             EXECUTE format('CREATE TABLE events_%s PARTITION OF events FOR VALUES IN (%s)', n, n);
             IF n % 50 = 0 THEN
                 EXECUTE format('CREATE TABLE wide.t%s (id int PRIMARY KEY)', n);
                 COMMIT;
             END IF;
         END LOOP; END $$",
    );
    let listed = relay.source.list_assets(&public, RELATIONS, &page).await.unwrap();
    assert_eq!(names(&listed.items), ["events"]);
    assert_eq!((listed.next, relay.take_query_count()), (None, baseline));
    let listed = relay.source.list_assets(&schema_ref(&["wide"]), RELATIONS, &page).await.unwrap();
    assert_eq!((listed.items.len(), relay.take_query_count()), (60, baseline));

    let (events, mut request) = (table_ref("public", "events"), PageRequest::first(1000));
    let mut partitions = Vec::new();
    loop {
        let page = relay.source.list_partitions(&events, &request).await.unwrap();
        partitions.extend(page.items);
        request.token = page.next;
        if request.token.is_none() {
            break;
        }
    }
    assert_eq!(partitions.len(), 3000);
    assert_eq!(partitions[0].name, "public.events_1");
    assert_eq!(partitions[0].properties["bound"], "FOR VALUES IN (1)");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn overloads_are_one_function_on_one_page() {
    let database = Database::create(
        "functions",
        "CREATE FUNCTION f(a int, OUT b text) LANGUAGE sql IMMUTABLE AS 'SELECT a::text';
         CREATE FUNCTION f(text, text) RETURNS int RETURN 42;
         CREATE PROCEDURE g() LANGUAGE plpgsql AS 'BEGIN END'",
    );
    let (source, schema) = (database.connect(), schema_ref(&["public"]));
    let listing = tarn_connector::Listing { kinds: &[AssetKind::Function], with_columns: true };
    let first = source.list_assets(&schema, listing, &PageRequest::first(1)).await.unwrap();
    let Some(Detail::Function(function)) = &first.items[0].detail else {
        panic!("not a function: {first:?}")
    };
    let parameters: Vec<_> =
        function.parameters.iter().map(|it| (it.name.as_str(), it.data_type.as_str())).collect();
    assert_eq!(parameters, [("a", "integer")]);
    assert_eq!((function.return_type.as_str(), function.deterministic), ("text", Some(true)));
    assert_eq!(function.definition, "SELECT a::text");
    assert_eq!(function.overloads.len(), 1);
    assert!(function.overloads[0].definition.contains("RETURN 42"));

    let rest = PageRequest { token: first.next.clone(), size: 1 };
    let second = source.list_assets(&schema, listing, &rest).await.unwrap();
    assert_eq!(names(&second.items), ["g"]);
    assert_eq!(second.next, None);
}
