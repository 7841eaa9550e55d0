//! What a source sends.

use std::convert::Infallible;

use axum::{Router, body::Body};
use bytes::Bytes;
use serde_json::json;
use tarn_test_support::serve;

use super::{CATALOG, Capped, MIB};

#[tokio::test]
async fn a_reply_larger_than_the_servers_memory_is_given_up() {
    let vast = async || {
        let piece = Ok::<_, Infallible>(Bytes::from(vec![b' '; MIB]));
        Body::from_stream(futures::stream::iter(std::iter::repeat_n(piece, 3000)))
    };
    let source = serve(Router::new().fallback(vast)).await;
    let server = Capped::with_catalog(Some(source.as_str())).await;
    let refusal = server.0.call("SchemaService/ListSchemas", json!({"parent": CATALOG})).await.unwrap_err();
    assert!(refusal.message.contains("larger than 256 MiB"), "{refusal:?}");
    assert_eq!(server.0.json("metalake get default").await["in_use"], true);
}
