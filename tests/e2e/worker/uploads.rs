//! Calls that stream from the client, on each face.

use futures::stream;
use prost::Message;
use tarn_proto::WriteTableRequest;
use tarn_test_support::TOKEN;
use tonic::Code;

use super::{append, first_part, row_count};
use crate::{start, start_with_worker};

#[tokio::test]
async fn an_upload_without_a_message_is_refused() {
    let tarn = start().await;
    let status = tarn.client().tables().write_table(stream::empty::<WriteTableRequest>()).await.unwrap_err();
    assert_eq!((status.code(), status.message()), (Code::InvalidArgument, "the upload has no message"));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn one_message_is_enough_through_json_and_grpc_web_and_is_audited() {
    let tarn = start_with_worker().await;
    append(&tarn).await.unwrap();

    let message = first_part("n\n2\n3\n", true).encode_to_vec();
    let frame = [&[0_u8][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let request = tarn.http.post(format!("{}/tarn.v1.TableService/WriteTable", tarn.url)).bearer_auth(TOKEN);
    let response = request.header("content-type", "application/grpc-web+proto").body(frame).send().await;
    let body = response.unwrap().bytes().await.unwrap();
    assert!(String::from_utf8_lossy(&body).replace(' ', "").contains("grpc-status:0"), "{body:?}");
    assert_eq!(row_count(&tarn).await, 3);

    let audited = tarn.run("audit list -o json").await.exits(0).stdout;
    assert!(audited.contains("\"WriteTable\"") && !audited.contains("\"Query\""), "{audited}");
}
