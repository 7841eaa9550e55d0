//! Writing an uploaded file to a table.

use futures::{StreamExt, TryStreamExt, stream};
use tarn_proto::{WriteMode, WriteTableRequest, WriteTableResponse, names::AssetName};
use tarn_worker_api::{Chunk, ReadRows};

use super::{TableWrite, read::check_table_name};
use crate::{Caller, Core, Error, Replies, Result};

const LONGEST_FILE_NAME: usize = 4096;

fn chunk_of(part: WriteTableRequest) -> Chunk {
    Chunk { data: part.data, last: part.last }
}

impl Core {
    pub async fn write_table(
        &self,
        caller: Caller,
        first: WriteTableRequest,
        rest: Replies<WriteTableRequest>,
    ) -> Result<WriteTableResponse> {
        let WriteTableRequest { name, mode, key_columns, comment, file_name, options, data, last } = first;
        let (name, known_mode) = (AssetName::parse(&name)?, WriteMode::try_from(mode).ok());
        check_table_name("name", &name)?;
        let mode =
            known_mode.filter(|mode| *mode != WriteMode::Unspecified).unwrap_or(WriteMode::ErrorIfExists);
        let write = TableWrite { name, mode, key_columns, comment, origin: None };
        let stored = self.check_table_write(&caller, &write).await?;
        if known_mode.is_none() {
            return Err(Error::invalid("mode", "mode is not one that this server knows"));
        }
        if file_name.len() > LONGEST_FILE_NAME {
            return Err(Error::invalid(
                "file_name",
                format!("file_name has more than {LONGEST_FILE_NAME} bytes"),
            ));
        }

        let mut job = self.job().await?;
        let chunks: Replies<Chunk> =
            stream::iter([Ok(Chunk { data, last })]).chain(rest.map_ok(chunk_of)).boxed();
        let file = job.upload(chunks).await?;
        let name = if file_name.is_empty() { "upload".to_owned() } else { file_name };
        let (expected_columns, replaced_columns) = (stored.expected, stored.replaced);
        let read = ReadRows {
            file: file.id,
            name,
            options,
            expected_columns,
            replaced_columns,
            ..ReadRows::default()
        };
        let rows = job.call(read).await?;
        let (table, written) = self.write_relation(&mut job, &caller, write, rows.id).await?;
        drop(job);
        Ok(WriteTableResponse {
            table: Some(self.read(move |db| db.present_table(&caller, &table)).await?),
            rows_added: written.rows_added,
            rows_updated: written.rows_updated,
            rows_deleted: written.rows_deleted,
            notes: [rows.notes, written.notes].concat(),
        })
    }
}
