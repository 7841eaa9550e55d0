use super::*;
use crate::{
    Dialect::{Generic, Hive, MySql, Postgres, Spark, Sqlite},
    tables_read,
};

const ALL: [Dialect; 6] = [Spark, Hive, Postgres, MySql, Sqlite, Generic];

fn catalog(table: &[String]) -> Option<Vec<String>> {
    let columns = match table.join(".").as_str() {
        "a" => "x id y",
        "b" => "id z",
        "c" => "w id",
        "s.a" => "id other",
        "shop.carts" => "id skus prices addr",
        "addr" => "addr",
        "shop.LineItems" => "Qty",
        "shop.lineitems" => "qty",
        "Ledger" => "Amount amount",
        "ledger" => "total",
        "café" => "Größe",
        _ => return None,
    };
    Some(columns.split(' ').map(String::from).collect())
}

fn lineage(sql: &str, dialect: Dialect) -> Result<ColumnLineage, Error> {
    column_lineage(sql, dialect, &mut catalog)
}

fn listed(sources: &[SourceColumn]) -> String {
    let names: Vec<_> = sources.iter().map(|it| format!("{}.{}", it.table.join("."), it.column)).collect();
    names.join(",")
}

/// `expected` is `output=source,source output=source | indirect,indirect`.
#[track_caller]
fn check(dialect: Dialect, sql: &str, expected: &str) {
    let traced = lineage(sql, dialect).unwrap_or_else(|error| panic!("{dialect:?}: {sql}: {error}"));
    let mut words: Vec<_> =
        traced.outputs.iter().map(|output| format!("{}={}", output.name, listed(&output.sources))).collect();
    if !traced.indirect.is_empty() {
        words.push(format!("| {}", listed(&traced.indirect)));
    }
    assert_eq!(words.join(" "), expected, "{dialect:?}: {sql}");
}

#[track_caller]
fn everywhere(sql: &str, expected: &str) {
    for dialect in ALL {
        check(dialect, sql, expected);
    }
}

#[test]
fn aliases_and_expressions() {
    everywhere("SELECT x, t.y AS k, 1 AS one FROM a t", "x=a.x k=a.y one=");
    everywhere("SELECT x + y * x AS k, coalesce(id, 0) AS m FROM a", "k=a.x,a.y m=a.id");
    everywhere("SELECT CASE WHEN id > 0 THEN x ELSE y END AS k FROM a", "k=a.id,a.x,a.y");
    everywhere("SELECT count(*) AS n, 'x' AS k FROM a", "n= k=");
    everywhere("SELECT x AS y, y AS x FROM a", "y=a.x x=a.y");
    everywhere("SELECT s.a.id, other FROM s.a", "id=s.a.id other=s.a.other");
    everywhere("SELECT main.a.x FROM a", "x=a.x");
    check(Spark, "SELECT x + 1 AS k, k * y AS m FROM a", "k=a.x m=a.x,a.y");
}

#[test]
fn items_without_an_alias_get_the_engines_name() {
    check(Postgres, "SELECT max(x), y::text, id + 1 FROM a", "max=a.x y=a.y ?column?=a.id");
    check(Hive, "SELECT x, y + 1 FROM a", "x=a.x _c1=a.y");
    check(Generic, "SELECT y + 1 FROM a", "_col0=a.y");
    check(Sqlite, "SELECT max(x), (y) FROM a", "max(x)=a.x y=a.y");
}

#[test]
fn columns_that_only_choose_or_order_rows_are_indirect() {
    everywhere("SELECT x FROM a JOIN b ON a.id = b.id WHERE z > x", "x=a.x | a.id,b.id,b.z");
    everywhere("SELECT max(x) AS k FROM a GROUP BY y HAVING min(id) > 0", "k=a.x | a.id,a.y");
    everywhere("SELECT x FROM a ORDER BY y, 1", "x=a.x | a.y");
    everywhere("SELECT x AS y FROM a ORDER BY y", "y=a.x");
    everywhere("SELECT x FROM (SELECT x, y FROM a) t", "x=a.x | a.y");
    everywhere("SELECT x FROM (SELECT * FROM a) t WHERE id = 1", "x=a.x | a.id");
    check(Postgres, "SELECT DISTINCT ON (id) x FROM a", "x=a.x | a.id");
    check(Hive, "SELECT x FROM a DISTRIBUTE BY id SORT BY y", "x=a.x | a.id,a.y");
    check(MySql, "SELECT id FROM a WHERE MATCH (x, y) AGAINST ('w')", "id=a.id | a.x,a.y");
    check(Sqlite, "SELECT x FROM a WHERE y IN addr", "x=a.x | a.y,addr.addr");
}

#[test]
fn wildcards() {
    everywhere("SELECT * FROM a, b", "x=a.x id=a.id y=a.y id=b.id z=b.z");
    everywhere("SELECT t.*, x FROM a, b t", "id=b.id z=b.z x=a.x");
    everywhere("SELECT s.a.* FROM s.a", "id=s.a.id other=s.a.other");
    check(Spark, "SELECT * EXCEPT (id, Y) FROM a", "x=a.x");
    check(Generic, "SELECT * EXCLUDE (id) REPLACE (x + y AS x) RENAME (y AS k) FROM a", "x=a.x,a.y k=a.y");
    check(Spark, "SELECT hash(*) AS k FROM b", "k=b.id,b.z");
    check(Postgres, "SELECT to_json(t) AS k, to_json(t.*) AS m FROM b t", "k=b.id,b.z m=b.id,b.z");
}

#[test]
fn using_and_natural_merge_columns() {
    everywhere("SELECT id FROM a JOIN b USING (id)", "id=a.id | b.id");
    everywhere("SELECT id FROM a RIGHT JOIN b USING (id)", "id=b.id | a.id");
    everywhere("SELECT id, b.id AS k FROM a FULL JOIN b USING (id)", "id=a.id,b.id k=b.id");
    check(
        Postgres,
        "SELECT * FROM a NATURAL JOIN b NATURAL JOIN c",
        "id=a.id x=a.x y=a.y z=b.z w=c.w | b.id,c.id",
    );
    check(Sqlite, "SELECT * FROM a JOIN b USING (id)", "x=a.x id=a.id y=a.y z=b.z | b.id");
    check(MySql, "SELECT * FROM a NATURAL RIGHT JOIN b", "id=b.id z=b.z x=a.x y=a.y | a.id");
}

#[test]
fn nested_and_semi_joins() {
    everywhere("SELECT b.z, w FROM ((a JOIN b ON x = z) JOIN c ON w = y)", "z=b.z w=c.w | a.x,a.y");
    check(Postgres, "SELECT j.z FROM (a JOIN b USING (id)) j", "z=b.z | a.id,b.id");
    check(Spark, "SELECT * FROM b LEFT SEMI JOIN a ON a.id = b.id", "id=b.id z=b.z | a.id");
}

#[test]
fn ctes() {
    everywhere("WITH p AS (SELECT x + y AS k FROM a), q AS (SELECT k FROM p) SELECT * FROM q", "k=a.x,a.y");
    everywhere("WITH p (k, m) AS (SELECT * FROM b) SELECT m, P.k FROM p", "m=b.z k=b.id");
    everywhere("WITH a AS (SELECT z AS other FROM b) SELECT other FROM s.a", "other=s.a.other | b.z");
    everywhere(
        "SELECT t.x, a.x AS k FROM (WITH a AS (SELECT z AS x FROM b) SELECT x FROM a) t, a",
        "x=b.z k=a.x",
    );
    check(Postgres, "WITH a AS (SELECT y AS x FROM a) SELECT x FROM a", "x=a.y");
    check(Sqlite, "WITH p AS (SELECT k FROM q), q AS (SELECT x AS k FROM a) SELECT k FROM p", "k=a.x");
}

#[test]
fn recursive_ctes_are_followed_until_nothing_changes() {
    everywhere(
        "WITH RECURSIVE r (k, m, n) AS (SELECT x, id, y FROM a UNION ALL SELECT m, n, k FROM r) SELECT k FROM r",
        "k=a.id,a.x,a.y",
    );
    everywhere(
        "WITH RECURSIVE r AS (SELECT id AS k, 0 AS n FROM a UNION ALL \
         SELECT u.k, n + 1 FROM r JOIN u ON u.up = r.k) SELECT * FROM r",
        "k=a.id,u.k n= | u.up",
    );
    check(
        Sqlite,
        "WITH r (k) AS (SELECT x FROM a UNION SELECT k + z FROM r, b) SELECT k FROM r",
        "k=a.x,b.z",
    );
}

#[test]
fn subqueries() {
    everywhere("SELECT (SELECT max(z) FROM b WHERE b.id = a.id) AS k FROM a", "k=b.z | a.id,b.id");
    everywhere("SELECT (SELECT id + x FROM b) AS k FROM a", "k=a.x,b.id");
    everywhere("SELECT x FROM a WHERE y IN (SELECT z FROM b)", "x=a.x | a.y,b.z");
    everywhere("SELECT x FROM a WHERE NOT EXISTS (SELECT * FROM b WHERE z = y)", "x=a.x | a.y,b.z");
    everywhere("SELECT (SELECT t.id FROM b t) AS k, t.id FROM a t", "k=b.id id=a.id");
    check(Postgres, "SELECT * FROM (SELECT * FROM b) t (k)", "k=b.id z=b.z");
    check(Postgres, "SELECT k FROM a, LATERAL (SELECT x + z AS k FROM b) t", "k=a.x,b.z");
    check(Postgres, "SELECT (SELECT k FROM b, (SELECT id AS k) t) AS m FROM a", "m=a.id");
    check(Postgres, "SELECT t.* FROM a, LATERAL (VALUES (x, 1), (y, 2)) t", "column1=a.x,a.y column2=");
}

#[test]
fn set_operations_go_by_position() {
    everywhere(
        "SELECT x, y FROM a UNION ALL SELECT * FROM b UNION SELECT w, 1 FROM c",
        "x=a.x,b.id,c.w y=a.y,b.z",
    );
    everywhere("SELECT x FROM a INTERSECT SELECT z FROM b ORDER BY x", "x=a.x,b.z");
    everywhere("SELECT x, y FROM a EXCEPT SELECT * FROM b", "x=a.x y=a.y | b.id,b.z");
    check(Postgres, "(SELECT x, y FROM a) UNION TABLE b", "x=a.x,b.id y=a.y,b.z");
}

#[test]
fn a_lateral_view_comes_from_what_it_explodes() {
    for dialect in [Hive, Spark] {
        let sql = "SELECT c.id, x.sku FROM shop.carts c LATERAL VIEW OUTER explode(c.skus) x AS sku";
        check(dialect, sql, "id=shop.carts.id sku=shop.carts.skus");
        check(
            dialect,
            "SELECT k, m FROM shop.carts LATERAL VIEW explode(prices) p AS k, v LATERAL VIEW explode(v) q AS m",
            "k=shop.carts.prices m=shop.carts.prices",
        );
        check(dialect, "SELECT * FROM b LATERAL VIEW explode(z) p AS k", "id=b.id z=b.z k=b.z");
    }
    check(Spark, "SELECT explode(z) AS (k, v) FROM b", "k=b.z v=b.z");
}

#[test]
fn unnest_and_table_functions() {
    check(Postgres, "SELECT t.* FROM a, unnest(x, y) WITH ORDINALITY t (k, m, n)", "k=a.x m=a.y n=a.x,a.y");
    check(Postgres, "SELECT k FROM a CROSS JOIN unnest(a.x) k", "k=a.x");
    check(Generic, "SELECT k, v FROM a CROSS JOIN UNNEST(x) AS t (k, v)", "k=a.x v=a.x");
    check(
        Postgres,
        "SELECT g, e.k FROM a, generate_series(1, x) g, LATERAL jsonb_each(y) e (k, v)",
        "g=a.x k=a.y",
    );
    check(Sqlite, "SELECT json_each.atom, x FROM a, json_each(a.y)", "atom=a.y x=a.x");
    check(MySql, "SELECT j.* FROM a, JSON_TABLE(a.y, '$[*]' COLUMNS (k INT PATH '$.k')) AS j", "k=a.y");
}

#[test]
fn a_field_counts_as_its_column() {
    check(
        Spark,
        "SELECT addr.city, c.addr.geo.lat FROM shop.carts c",
        "city=shop.carts.addr lat=shop.carts.addr",
    );
    check(Spark, "SELECT t.x[id].y AS k FROM a t", "k=a.id,a.x");
    check(Hive, "SELECT addr.city FROM addr", "city=addr.addr");
    check(Postgres, "SELECT (t.x).y, id[1] FROM a t", "y=a.x id=a.id");
    check(Spark, "SELECT city FROM (SELECT addr.* FROM shop.carts) t", "city=shop.carts.addr");
}

#[test]
fn words_that_only_look_like_columns() {
    check(Spark, "SELECT transform(x, y -> y + id) AS k, y FROM a", "k=a.id,a.x y=a.y");
    check(Postgres, "SELECT f(x => y) AS k FROM a", "k=a.y");
    check(MySql, "SELECT timestampdiff(DAY, p, q) AS k FROM u", "k=u.p,u.q");
}

#[test]
fn windows() {
    everywhere("SELECT sum(x) OVER (PARTITION BY id ORDER BY y) AS k FROM a", "k=a.id,a.x,a.y");
    check(
        Postgres,
        "SELECT rank() OVER q AS k, sum(x) OVER (p) AS m FROM a WINDOW p AS (PARTITION BY id), q AS (p ORDER BY y)",
        "k=a.id,a.y m=a.id,a.x",
    );
}

#[test]
fn pivots() {
    check(Spark, "SELECT * FROM a PIVOT (sum(x) FOR y IN ('p', 2 AS q))", "id=a.id p=a.x q=a.x | a.y");
    check(Spark, "SELECT * FROM a UNPIVOT (v FOR k IN (x, y))", "id=a.id k= v=a.x,a.y");
}

#[test]
fn a_views_column_list_names_its_outputs() {
    everywhere("CREATE VIEW v (k, m) AS SELECT * FROM b", "k=b.id m=b.z");
    everywhere("CREATE VIEW v (k, m, n) AS SELECT x, u.*, y FROM a, u", "k=a.x m= n= | a.y");
}

#[test]
fn case_follows_the_dialect() {
    check(Postgres, r#"SELECT "Amount", AMOUNT FROM "Ledger""#, "Amount=Ledger.Amount amount=Ledger.amount");
    check(Postgres, r#"SELECT L.Total AS "Sum" FROM Ledger l"#, "Sum=ledger.total");
    check(MySql, "SELECT QTY FROM shop.`LineItems`", "QTY=shop.LineItems.Qty");
    check(
        MySql,
        "SELECT LineItems.qty AS k, lineitems.qty AS m FROM shop.lineitems, shop.LineItems",
        "k=shop.LineItems.Qty m=shop.lineitems.qty",
    );
    check(Spark, "SELECT T.`größe` AS k FROM `café` t", "k=café.Größe");
}

#[test]
fn definitions_as_the_engines_store_them() {
    check(
        MySql,
        "select `s`.`a`.`other` AS `k`,count(0) AS `n` from (`s`.`a` join `b` `t` \
         on((`s`.`a`.`id` = `t`.`id`))) group by `s`.`a`.`other`",
        "k=s.a.other n= | b.id,s.a.id",
    );
    check(
        Postgres,
        " SELECT (other)::text AS k\n   FROM ONLY s.a\n  WHERE (id = ANY (ARRAY[1, 2]));",
        "k=s.a.other | s.a.id",
    );
    check(
        Hive,
        "SELECT `k` AS `m` FROM (SELECT `carts`.`addr`.`city` AS `k` FROM `shop`.`carts`) `v`",
        "m=shop.carts.addr",
    );
}

#[test]
fn unknown_tables_and_columns_are_not_guessed() {
    everywhere("SELECT a.gone, lost FROM a", "gone=a.gone lost=");
    everywhere("SELECT x, k FROM a, u", "x=a.x k=u.k");
    everywhere("SELECT k, v.m FROM u, v", "k= m=v.m");
    everywhere("SELECT t.k FROM (SELECT * FROM u) t", "k=u.k");
    everywhere("SELECT u.*, x FROM u, a", "x=a.x");
    everywhere("SELECT x, y FROM a UNION SELECT u.*, z FROM u, b", "x=a.x y=a.y | b.z");
    check(Spark, "SELECT k + K AS m, p.q FROM u", "m=u.k q=u.p");
}

#[test]
fn asks_once_for_each_table_that_is_read() {
    let sql =
        r#"WITH t AS (SELECT 1 FROM Fin."Ledger") SELECT 1 FROM t, A, a b WHERE 1 IN (SELECT 1 FROM c)"#;
    let mut asked = Vec::new();
    let mut record = |table: &[String]| -> Option<Vec<String>> {
        asked.push(table.to_vec());
        None
    };
    column_lineage(sql, Postgres, &mut record).unwrap();
    assert_eq!(asked, tables_read(sql, Postgres).unwrap());
}

#[test]
fn what_cannot_be_traced_is_an_error() {
    assert!(matches!(lineage("SELECT FROM FROM (", Spark), Err(Error::Syntax(_))));
    assert_eq!(lineage("DROP TABLE a", Spark), Err(Error::NotAQuery));
    assert_eq!(lineage("SELECT * FROM a |> SELECT x", Spark), Err(Error::Untraceable("pipe operators")));
}

#[test]
fn long_and_deep_queries_do_not_overflow_the_stack() {
    check(Spark, &format!("SELECT x{} AS k FROM a", "+y".repeat(9000)), "k=a.x,a.y");
    check(Spark, &format!("SELECT x FROM a{}", " UNION SELECT z FROM b".repeat(5000)), "x=a.x,b.z");
    check(
        Spark,
        &format!("{}a{}", "SELECT x FROM (".repeat(40) + "SELECT x FROM ", ") t".repeat(40)),
        "x=a.x",
    );
    let chain: String = (0..5000).map(|n| format!(", t{} AS (SELECT x FROM t{n})", n + 1)).collect();
    check(Spark, &format!("WITH t0 AS (SELECT x FROM a){chain} SELECT x FROM t5000"), "x=a.x");
    let unpivots = " UNPIVOT (x FOR k IN (x))".repeat(1000);
    assert_eq!(lineage(&format!("SELECT x FROM a{unpivots}"), Spark), Err(Error::TooDeep));
}

#[test]
fn runaway_work_is_refused() {
    let doubling: String = (0..60).map(|n| format!(", t{} AS (SELECT *, * FROM t{n})", n + 1)).collect();
    let sql = format!("WITH t0 AS (SELECT x FROM a){doubling} SELECT 1 FROM t60");
    assert_eq!(lineage(&sql, Spark), Err(Error::TooComplex));

    let growing = "WITH RECURSIVE r AS (SELECT *, 1 AS k FROM r) SELECT 1 FROM r";
    assert_eq!(lineage(growing, Postgres), Err(Error::TooComplex));

    let stars = ", *".repeat(10_000);
    let long_names = format!("SELECT *{stars} FROM (SELECT 1 AS {}) t", "k".repeat(100_000));
    assert_eq!(lineage(&long_names, Spark), Err(Error::TooComplex));
}
