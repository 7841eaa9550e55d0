//! Read-only SQL.

use futures::TryStreamExt;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::{Code, Error, Replies, Result};
use tarn_proto::{QueryRequest, QueryResponse, ResultFormat, Row};

use super::{
    compact::{LONGEST_TEXT, clipped, joined},
    paging::{Window, page},
    tool::{Effect, Outcome, Tool},
};
use crate::face::Face;

/// A page of wide rows ends early.
const PAGE_BYTES: usize = 40_000;

/// Runs one read-only SELECT, in DataFusion's dialect (close to PostgreSQL's), over Tarn's own tables and
/// other catalogs' Delta and Parquet tables. Tables inside databases, and other catalogs' views, cannot be
/// queried. Each row is a list of texts or nulls, in the order of `columns`. Each page runs the query again,
/// so give it an ORDER BY, and prefer aggregating to paging.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    /// A table is `catalog.schema.table`. A bare `t` means `General.default.t`, where pipelines land by
    /// default.
    sql: String,
    /// Rows on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

fn cells(row: &Row) -> Value {
    row.cells.iter().map(|cell| json!(cell.text.as_deref().map(|text| clipped(text, LONGEST_TEXT)))).collect()
}

async fn gather(mut replies: Replies<QueryResponse>, window: Window) -> Result<Value> {
    let (mut columns, mut rows, mut seen, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
    while let Some(reply) = replies.try_next().await? {
        for column in &reply.columns {
            columns.push(json!({"name": column.name, "type": column.data_type}));
        }
        for row in &reply.rows {
            if seen >= window.start && bytes < PAGE_BYTES {
                let shown = cells(row);
                bytes += shown.to_string().len();
                rows.push(shown);
            }
            seen += 1;
        }
        let Some(summary) = reply.summary else { continue };
        let (end, mut head) = (window.start + rows.len(), json!({"columns": columns}));
        // Only the server's own limit cuts a result short of the window, and no page lies past that.
        let is_at_limit = summary.truncated && seen < window.end();
        let has_more = end < seen || (summary.truncated && !is_at_limit);
        if is_at_limit {
            head["truncated"] = json!(true);
        }
        let next_page_token = if has_more { end.to_string() } else { String::new() };
        return Ok(joined(head, page("rows", Value::Array(rows), &next_page_token)));
    }
    Err(Error::new(Code::Internal, "INTERNAL", "a query ended without its summary"))
}

impl Tool for Sql {
    const NAME: &'static str = "sql";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let window = Window::new(&self.page_token, self.limit, 50)?;
        let request = QueryRequest {
            parent: face.parent(),
            sql: self.sql,
            format: ResultFormat::Rows.into(),
            max_rows: window.end() as u64,
            ..QueryRequest::default()
        };
        let shown = face.call(request, move |core, caller, request| async move {
            gather(core.query(caller, request).await?, window).await
        });
        Ok(shown.await?)
    }
}
