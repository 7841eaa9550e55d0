//! The stream that carries a file.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::{StreamExt, stream};
use serde_json::json;
use tarn_client::tables::{Chunk, chunks_of};
use tarn_proto::WriteTableRequest;

use super::{content, resource};
use crate::start_with_worker;

fn chunk(data: &[u8], last: bool) -> tarn_client::Result<Chunk> {
    Ok(Chunk { data: data.to_vec(), last })
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn only_an_upload_with_its_last_chunk_is_written() {
    let tarn = start_with_worker().await;
    let client = tarn.client();
    let request =
        || WriteTableRequest { name: resource("t"), file_name: "t.csv".into(), ..Default::default() };

    let cut_off = stream::iter([chunk(b"name\nAl\n", false)]).boxed();
    assert_eq!(client.write_table(request(), cut_off).await.unwrap_err().reason, "UPLOAD_CUT_OFF");
    let failing =
        stream::iter([chunk(b"name\nAl\n", false)]).chain(chunks_of(tarn.setup.files().join("absent")));
    let failure = client.write_table(request(), failing.boxed()).await.unwrap_err();
    assert!(failure.message.starts_with("cannot read"), "{failure}");
    assert_eq!(tarn.json("table list").await, json!([]));

    // A chunk may end anywhere, even within a character.
    let parts = stream::iter([chunk(b"name\nZo\xc3", false), chunk(b"\xab\n", false), chunk(b"", true)]);
    assert_eq!(client.write_table(request(), parts.boxed()).await.unwrap().rows_added, 1);

    let single = json!({
        "name": resource("t"),
        "mode": "WRITE_MODE_APPEND",
        "options": {"format": "FILE_FORMAT_JSON_LINES"},
        "data": BASE64_STANDARD.encode(r#"{"name": "Bo"}"#),
        "last": true,
    });
    assert_eq!(tarn.call("TableService/WriteTable", single).await.unwrap()["table"]["row_count"], "2");
    assert_eq!(content(&tarn, "t").await.rows, json!([["Bo"], ["Zoë"]]));
}
