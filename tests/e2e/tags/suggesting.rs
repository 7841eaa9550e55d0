//! Following column lineage from tagged columns.

use serde_json::{Value, json};

use super::{objects_of, spot};
use crate::{
    discovery::{items, sorted},
    start,
};

const SHOP: &str = "
    CREATE TABLE buyers (id int, email text);
    CREATE VIEW mails AS SELECT id, lower(email) AS address FROM buyers;
    CREATE VIEW letters AS SELECT address AS recipient FROM mails;
    CREATE VIEW reachable AS SELECT id FROM buyers WHERE email <> ''";

fn paths(suggestions: &Value) -> Vec<String> {
    let path = |it: &Value| items(&it["path"]).iter().map(spot).collect::<Vec<_>>().join(" > ");
    sorted(items(suggestions).iter().map(path))
}

#[tokio::test]
async fn derived_columns_are_offered_the_tag_with_the_path_that_explains_it() {
    let tarn = start().await;
    let path = tarn.setup.files().join("source.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch(SHOP).unwrap();
    let file = json!({"name": "db", "runs": [{"sqlite": {"catalog": "db", "path": path}}]});
    tarn.ingest(&file.to_string(), 0).await;
    tarn.json("tag create pii").await;
    tarn.json("tag attach pii db.main.buyers --column email").await;

    let near = "db.main.buyers email > db.main.mails address";
    let far = format!("{near} > db.main.letters recipient");
    assert_eq!(paths(&tarn.json("tag suggest").await), [near, far.as_str()]);
    let table = tarn.run("tag suggest pii").await.exits(0).stdout;
    assert!(table.contains("db.main.buyers.email -> db.main.mails.address"), "{table}");

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE,SELECT_VIEW", "db").await;
    assert_eq!(ann.json("tag suggest").await, json!([]));
    ann.grant("APPLY_TAG", "tag:pii").await;
    ann.deny("SELECT_VIEW", "db.main.letters").await;
    assert_eq!(paths(&ann.json("tag suggest --apply").await), [near]);

    assert_eq!(items(&tarn.json("tag suggest pii --apply").await).len(), 1);
    let tagged = ["db.main.buyers email", "db.main.letters recipient", "db.main.mails address"];
    assert_eq!(objects_of(&tarn, "pii").await, tagged);
    assert_eq!(tarn.json("tag suggest").await, json!([]));
}
