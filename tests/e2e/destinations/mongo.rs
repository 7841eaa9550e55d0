use serde_json::{Value, json};
use tarn_test_support::RealServer;

use super::{AWKWARD, cancel_midway, create, delete, fields, load, many_rows_ending_badly, refuse};

/// An empty database on a standalone server.
struct Mongo<'a> {
    server: &'a RealServer,
    name: &'a str,
}

impl Mongo<'_> {
    fn run(&self, command: Value) -> Value {
        self.server.command(self.name, &command)
    }

    fn results(&self, command: Value) -> Value {
        self.run(command)["cursor"]["firstBatch"].clone()
    }

    fn names(&self, command: Value) -> Vec<String> {
        let found = self.results(command);
        let mut names: Vec<String> =
            found.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    fn collections(&self) -> Vec<String> {
        self.names(json!({"listCollections": 1}))
    }

    fn documents(&self, collection: &str) -> Value {
        self.results(json!({"find": collection, "sort": {"id": 1}, "projection": {"_id": 0}}))
    }

    fn destination(&self, collection: &str) -> Value {
        json!({"mongo": {"url": self.server.get("url"), "database": self.name, "collection": collection}})
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_are_appended_upserted_replaced_and_deleted() {
    let mongo = Mongo { server: RealServer::shared("mongodb"), name: "modes" };
    let tarn = crate::start_with_worker().await;
    for (name, mode) in [("add", "APPEND"), ("merge", "UPSERT"), ("swap", "TRUNCATE")] {
        create(&tarn, name, mode, &mongo.destination("orders"), json!({"rules": [{"sql": "id > 0"}]})).await;
    }

    load(&tarn, "add", json!([{"id": 1, "item": "a"}, {"id": -1, "item": "rejected"}])).await.exits(0);
    load(&tarn, "add", json!([{"id": 2, "item": "b"}])).await.exits(0);
    load(&tarn, "merge", json!([{"id": 2, "paid": true}, {"id": 3, "paid": false}])).await.exits(0);
    let merged =
        json!([{"id": 1, "item": "a"}, {"id": 2, "item": "b", "paid": true}, {"id": 3, "paid": false}]);
    assert_eq!(mongo.documents("orders"), merged);

    load(&tarn, "swap", json!([{"id": 9}])).await.exits(0);
    assert_eq!(mongo.documents("orders"), json!([{"id": 9}]));
    assert_eq!(mongo.names(json!({"listIndexes": "orders"})).len(), 2, "the upsert's index stays");

    let odd = "a \"b\".c";
    let types = [
        ("id", "int"),
        ("a.b", "string"),
        ("price", "decimal(6,2)"),
        ("day", "date"),
        ("tags", "array<string>"),
    ];
    create(&tarn, "odd", "UPSERT", &mongo.destination(odd), json!({"fields": fields(&types)})).await;
    for text in [AWKWARD, "$id"] {
        let row = json!({"id": 1, "a.b": text, "price": "1.50", "day": "2024-02-29", "tags": [text]});
        load(&tarn, "odd", json!([row])).await.exits(0);
        let (price, day) = (json!({"$numberDecimal": "1.50"}), json!({"$date": "2024-02-29T00:00:00Z"}));
        assert_eq!(
            mongo.documents(odd),
            json!([{"id": 1, "a.b": text, "price": price, "day": day, "tags": [text]}])
        );
    }
    refuse(&tarn, "add", json!([{"id": 1, "$set": 1}]), "needs another name").await;

    delete(&tarn, "odd", "DATA_ONLY").await;
    assert_eq!(mongo.documents(odd), json!([]));
    delete(&tarn, "odd", "CONFIG_AND_DATA").await;
    assert_eq!(mongo.collections(), ["_tarn_writes", "orders"]);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_failed_run_leaves_the_collection_as_it_was() {
    let mongo = Mongo { server: RealServer::shared("mongodb"), name: "failures" };
    let tarn = crate::start_with_worker().await;
    let before = json!([{"_id": "one", "id": 1, "code": "a"}, {"_id": "two", "id": 2, "code": "b"}]);
    mongo.run(json!({"insert": "t", "documents": before}));
    mongo.run(
        json!({"createIndexes": "t", "indexes": [{"name": "code", "key": {"code": 1}, "unique": true}]}),
    );
    let assert_unchanged = || assert_eq!(mongo.results(json!({"find": "t", "sort": {"id": 1}})), before);

    for (name, mode) in [("add", "APPEND"), ("merge", "UPSERT"), ("swap", "TRUNCATE")] {
        create(&tarn, name, mode, &mongo.destination("t"), json!({})).await;
        let rows = json!([{"id": 1, "code": "c"}, {"id": 3, "code": "d"}, {"id": 4, "code": "d"}]);
        refuse(&tarn, name, rows, "E11000").await;
        assert_unchanged();
    }
    refuse(&tarn, "add", json!([{"_id": "one", "id": 5, "code": "e"}]), "duplicate key").await;
    refuse(&tarn, "merge", json!([{"id": 7}, {"id": 7}]), "more than one row has { id: 7 }").await;
    refuse(&tarn, "merge", many_rows_ending_badly(), "is null").await;
    assert_unchanged();
    assert_eq!(mongo.names(json!({"listIndexes": "t"})), ["_id_", "code"]);

    // What a worker leaves if it dies after it has added a document.
    mongo.run(json!({"insert": "t", "documents": [{"_id": "stray", "id": 6, "code": "f"}]}));
    mongo.run(
        json!({"insert": "_tarn_rows_dead", "documents": [{"_id": "stray", "row": {"id": 6, "code": "f"}}]}),
    );
    let seen = json!({"$date": "2020-01-01T00:00:00Z"});
    let note =
        json!({"_id": "dead", "collection": "t", "turn": "t", "plan": "_tarn_rows_dead", "seen": seen});
    mongo.run(json!({"insert": "_tarn_writes", "documents": [note]}));
    load(&tarn, "add", json!([{"id": 8, "code": "f"}])).await.exits(0);
    let after = json!([{"id": 1, "code": "a"}, {"id": 2, "code": "b"}, {"id": 8, "code": "f"}]);
    assert_eq!(mongo.documents("t"), after);
    assert_eq!(mongo.collections(), ["_tarn_writes", "t"]);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_cancelled_run_is_stopped_and_taken_back() {
    // A fail point holds for a whole server.
    let server = RealServer::start("mongodb", &[]);
    let mongo = Mongo { server: &server, name: "cancelled" };
    let tarn = crate::start_with_worker().await;
    mongo.run(json!({"insert": "t", "documents": [{"id": 1}]}));
    create(&tarn, "add", "APPEND", &mongo.destination("t"), json!({})).await;
    let stall = "hangWhileBuildingDocumentSourceMergeBatch";
    let is_running = |operation: Value| server.command("admin", &operation)["inprog"] != json!([]);
    server.command("admin", &json!({"configureFailPoint": stall, "mode": "alwaysOn"}));

    let is_stalled = async || is_running(json!({"currentOp": 1, "failpointMsg": stall}));
    cancel_midway(&tarn, "add", json!([{"id": 2}]), is_stalled).await;
    let is_stopped = async || is_running(json!({"currentOp": 1, "killPending": true}));
    crate::eventually("the command is told to stop", is_stopped).await;
    server.command("admin", &json!({"configureFailPoint": stall, "mode": "off"}));
    let note = || mongo.results(json!({"find": "_tarn_writes"}))[0].clone();
    crate::eventually("the write is taken back", async || note().is_null()).await;
    assert_eq!(mongo.documents("t"), json!([{"id": 1}]));
    assert_eq!(mongo.collections(), ["_tarn_writes", "t"]);
}
