//! A query reads what its caller may select, and nothing else.

use serde_json::json;

use super::{ORDERS, save, write};
use crate::start_with_worker;

#[tokio::test]
#[ignore = "needs the worker"]
async fn every_table_beneath_a_query_takes_its_callers_own_right() {
    let tarn = start_with_worker().await;
    write(&tarn, "hush", ORDERS).await;
    save(&tarn, "total", "SELECT sum(amount) AS n FROM hush").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "General").await;

    let hidden = ann.cli(&["sql", "SELECT * FROM hush"]).await.exits(1).saying("lacks").stderr;
    let missing = ann.cli(&["sql", "SELECT * FROM gone"]).await.exits(1).stderr;
    assert_eq!(hidden.replace("hush", "gone"), missing);
    for query in ["SELECT (SELECT max(id) FROM hush)", "EXPLAIN SELECT * FROM hush", "SELECT * FROM total"] {
        ann.cli(&["sql", query]).await.exits(1).saying("lacks");
    }

    ann.grant("SELECT_VIEW", "General").await;
    let beneath = ann.cli(&["sql", "SELECT * FROM total"]).await.exits(1).saying("reader's rights");
    assert!(!beneath.stderr.contains("hush"), "{beneath:?}");
    ann.cli(&["sql", "SELECT 1", "--save-as-table", "mine"]).await.exits(1).saying("CREATE_VIEW");
    ann.grant("CREATE_VIEW", "General").await;
    ann.cli(&["sql", "SELECT * FROM hush", "--save-as-table", "mine"]).await.exits(1).saying("lacks");

    ann.grant("MODIFY_TABLE", "General.default.hush").await;
    ann.cli(&["sql", "SELECT * FROM hush"]).await.exits(1).saying("SELECT_TABLE");
    ann.grant("SELECT_TABLE", "General.default.hush").await;
    assert_eq!(
        ann.cli(&["sql", "SELECT * FROM total", "-o", "json"]).await.exits(0).json(),
        json!([{"n": 22}])
    );
}
