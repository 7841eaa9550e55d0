//! What holds for any input of the parsers. Private parsers have a `properties` module beside them.
//!
//! `PROPTEST_CASES` sets how many cases each property gets.

mod archives;
mod locations;
mod names;
mod pages;
mod search;
mod secrets;
mod spark_types;
mod sql;
mod thrift;
mod trees;

use proptest::prelude::*;
use serde_json::{Value, json};
use tarn_test_support::{Refusal, Tarn};
use tokio::runtime::Runtime;

const DEFAULT: &str = "metalakes/default";
const SCHEMA: &str = "metalakes/default/catalogs/c/schemas/s";

/// For properties that call a server.
fn few_cases() -> ProptestConfig {
    ProptestConfig::with_cases(64)
}

/// A server with one catalog, for code that is not async.
struct Server {
    tarn: Tarn,
    runtime: Runtime,
}

impl Server {
    fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        let server = Self { tarn: runtime.block_on(crate::start()), runtime };
        // Nothing asks the source, since its tables are declared.
        let catalog = json!({"provider": "iceberg", "properties": {"uri": server.tarn.url}});
        let request = json!({"parent": DEFAULT, "catalog_id": "c", "catalog": catalog});
        server.call("CatalogService/CreateCatalog", request).unwrap();
        server
    }

    fn call(&self, method: &str, request: Value) -> Result<Value, Refusal> {
        self.runtime.block_on(self.tarn.call(method, request))
    }

    /// Whatever the request holds, a failure must be put down to it.
    fn answer(&self, method: &str, request: Value) -> Option<Value> {
        let reply = self.call(method, request);
        reply.inspect_err(|refusal| assert_eq!(refusal.status, "INVALID_ARGUMENT", "{refusal:?}")).ok()
    }

    /// Returns the table's resource name.
    fn declare(&self, table: &str) -> Value {
        let request = json!({"parent": SCHEMA, "asset": {"kind": "ASSET_KIND_TABLE", "short_name": table}});
        self.call("AnnotationService/DeclareAsset", request).unwrap()["name"].take()
    }
}
