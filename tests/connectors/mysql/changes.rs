//! Changes made through Tarn, read by the server's own client.

use tarn_connector::{Connector, ErrorKind};
use tarn_proto::{
    Alteration, Asset, AssetKind, Column, ColumnRename, Detail, ForeignKey, Table, TableReference,
};
use tarn_test_support::column;

use super::{Database, relay};

const AWKWARD: &str = r#"\', extra int COMMENT '"縗\'; -- `"#;

on_both_servers!(
    a_created_table_is_usable,
    text_stays_text_in_every_mode,
    a_new_comment_changes_nothing_else,
    a_new_type_or_nullability_changes_nothing_else,
    changes_are_made_together_or_not_at_all,
    what_would_be_lost_is_refused,
);

fn table(columns: Vec<Column>, detail: Table) -> Asset {
    Asset { columns, detail: Some(Detail::Table(detail)), ..Asset::new(AssetKind::Table, "") }
}

fn commented(name: &str, comment: &str) -> Alteration {
    Alteration::SetColumnComment(Column { comment: comment.into(), ..column(name, "int") })
}

fn nullable(name: &str, nullable: bool) -> Alteration {
    Alteration::SetColumnNullable(Column { nullable, ..column(name, "int") })
}

fn tree() -> Asset {
    let key = ForeignKey {
        name: "up".into(),
        columns: vec!["parent".into()],
        parent_table: Some(TableReference::from_parts(vec!["t".into()])),
        parent_columns: vec!["id".into()],
    };
    table(
        vec![Column { auto_increment: true, ..column("id", "int") }, column("parent", "int")],
        Table { primary_key: vec!["id".into()], foreign_keys: vec![key], ..Table::default() },
    )
}

async fn a_created_table_is_usable(database: Database) {
    let mut asset = Asset { comment: "A tree".into(), ..tree() };
    asset.properties.insert("auto-increment-offset".into(), "7".into());
    database.connect().create_asset(&database.table("t"), &asset).await.unwrap();
    assert_eq!(database.run(&["INSERT INTO t VALUES ()", "SELECT * FROM t"]), [["7", "NULL"]]);
    let shown = database.show("t");
    assert!(
        shown.contains("CONSTRAINT `up` FOREIGN KEY (`parent`)") && shown.contains("COMMENT='A tree'"),
        "{shown}"
    );
}

async fn text_stays_text_in_every_mode(database: Database) {
    let modes = ["", "NO_BACKSLASH_ESCAPES", "ANSI,NO_BACKSLASH_ESCAPES"];
    for (number, mode) in modes.into_iter().enumerate() {
        // Each connection starts as it would on a server with these defaults.
        let source = relay::connect(&database, move |query| {
            let defaults = format!("SET NAMES gbk, sql_mode = '{mode}', sql_quote_show_create = 0; ");
            Some(if query.starts_with("SET NAMES") { defaults + query } else { query.to_owned() })
        })
        .await;
        let at = database.table(&format!("t`{number}'"));
        let columns = vec![column(AWKWARD, r"enum('a\\','b'',''c')")];
        let asset = Asset { comment: AWKWARD.into(), ..table(columns, Table::default()) };
        source.create_asset(&at, &asset).await.unwrap();
        let changed = source.alter_asset(&at, &[commented(AWKWARD, AWKWARD)]).await.unwrap();

        let [only] = changed.columns.as_slice() else { panic!("{changed:?}") };
        assert_eq!([changed.comment.as_str(), only.name.as_str(), only.comment.as_str()], [AWKWARD; 3]);
        assert_eq!(only.data_type, r"enum('a\\','b'',''c')");
        for data_type in
            ["int, ADD extra int", "int /*! , ADD extra int */", r"enum('a\'), ADD extra enum('b')"]
        {
            let error = source
                .alter_asset(&at, &[Alteration::AddColumn(column("more", data_type))])
                .await
                .unwrap_err();
            assert_eq!(error.kind, ErrorKind::Invalid, "{data_type}");
        }
    }
}

async fn a_new_comment_changes_nothing_else(database: Database) {
    database.run(&[r"CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY COMMENT 'old',
          code varchar(9) COLLATE latin1_bin NOT NULL DEFAULT 'NOT NULL' COMMENT 'old',
          size enum('a,b','c''d','x\\y') DEFAULT 'a,b' COMMENT 'old',
          face varchar(5) DEFAULT '😀' COMMENT 'old',
          raw varbinary(4) DEFAULT 0xff0027 COMMENT 'old',
          ratio float DEFAULT 1.2345678 COMMENT 'old',
          seen timestamp(3) NULL DEFAULT current_timestamp(3) ON UPDATE current_timestamp(3) COMMENT 'old',
          base int DEFAULT -1 COMMENT 'old' CHECK (base <> 0),
          twice int GENERATED ALWAYS AS (base * 2) STORED COMMENT 'old',
          hidden int DEFAULT 3 INVISIBLE COMMENT 'old',
          doc json COMMENT 'old',
          token varchar(40) DEFAULT (concat('x', uuid())) COMMENT 'old') COLLATE utf8mb4_bin"]);
    // MySQL spells out a character set once a statement has named its collation.
    let show = || database.show("t").replace(" CHARACTER SET utf8mb4", "");
    let before = show();
    let source = database.connect();
    let columns = source.get_asset(&database.table("t")).await.unwrap().columns;
    let changes: Vec<Alteration> = columns.iter().map(|column| commented(&column.name, "new")).collect();
    source.alter_asset(&database.table("t"), &changes).await.unwrap();

    assert_eq!(show(), before.replace("'old'", "'new'"));
    // SHOW CREATE TABLE does not show these in full.
    let defaults =
        database.run(&["INSERT INTO t VALUES ()", "SELECT face, hex(raw), round(ratio + 0e0, 7) FROM t"]);
    assert_eq!(defaults, [["😀", "FF0027", "1.2345678"]]);
}

async fn a_new_type_or_nullability_changes_nothing_else(database: Database) {
    database.run(&[
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY COMMENT 'key', \
         code varchar(9) COLLATE latin1_bin DEFAULT 'x' COMMENT 'short', doc json)",
        "CREATE TABLE wanted (id bigint AUTO_INCREMENT PRIMARY KEY COMMENT 'key', \
         code varchar(20) COLLATE latin1_bin NOT NULL DEFAULT 'x' COMMENT 'short', body json NOT NULL)",
    ]);
    let changes = [
        Alteration::SetColumnType(column("id", "bigint")),
        Alteration::SetColumnType(column("code", "varchar(20)")),
        nullable("code", false),
        Alteration::RenameColumn(ColumnRename { name: "doc".into(), new_name: "body".into() }),
        nullable("body", false),
    ];
    database.connect().alter_asset(&database.table("t"), &changes).await.unwrap();
    assert_eq!(database.show("t"), database.show("wanted").replace("`wanted`", "`t`"));
}

async fn changes_are_made_together_or_not_at_all(database: Database) {
    database.run(&["CREATE TABLE t (a varchar(9), b int)", "INSERT INTO t VALUES ('too long', NULL)"]);
    let before = database.show("t");
    for failing in [Alteration::SetColumnType(column("a", "varchar(2)")), nullable("b", false)] {
        let changes = [Alteration::SetComment("changed".into()), Alteration::Rename("u".into()), failing];
        let error = database.connect().alter_asset(&database.table("t"), &changes).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid, "{error}");
    }
    assert_eq!(database.show("t"), before);
    assert_eq!(database.run(&["SELECT * FROM t"]), [["too long", "NULL"]]);
}

async fn what_would_be_lost_is_refused(database: Database) {
    database.run(&["CREATE TABLE u (id int PRIMARY KEY, face enum('😀','x'))"]);
    let source = database.connect();
    for change in [commented("face", "plain"), commented("id", "😀"), nullable("id", true)] {
        assert_eq!(
            source.alter_asset(&database.table("u"), &[change]).await.unwrap_err().kind,
            ErrorKind::Invalid
        );
    }
    for (key, value) in [("engine", "MyISAM"), ("engine", "InnoDB COMMENT 'x'"), ("team", "sales")] {
        let mut asset = tree();
        asset.properties.insert(key.into(), value.into());
        assert_eq!(
            source.create_asset(&database.table("t"), &asset).await.unwrap_err().kind,
            ErrorKind::Invalid
        );
    }
    assert_eq!(database.run(&["SHOW TABLES"]), [["u"]]);
}
