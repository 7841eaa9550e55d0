//! Running SQL.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt};
use tarn_proto::{QueryRequest, QueryResponse};
use tonic::Code;

use crate::{Client, Error, Items, streams::replies};

fn cut_short() -> Error {
    Error::new(Code::Unavailable, "the server stopped before the end of the result")
}

impl Client {
    /// Runs a query in the client's metalake, unless the request names one. The last item has the
    /// summary, or is an error. Dropping the stream cancels the query.
    pub fn query(&self, mut request: QueryRequest) -> Items<QueryResponse> {
        if request.parent.is_empty() {
            request.parent = self.metalake_name();
        }
        let mut sql = self.sql();
        let mut parts = replies(async move { sql.query(request).await });
        let until_summary = try_stream! {
            loop {
                let part = parts.try_next().await?;
                let part = part.ok_or_else(cut_short)?;
                let is_last = part.summary.is_some();
                yield part;
                if is_last {
                    break;
                }
            }
        };
        until_summary.boxed()
    }
}
