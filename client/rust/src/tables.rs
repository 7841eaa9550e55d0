//! Uploading files to managed tables, and listing those and their versions.

use tarn_proto::{
    ListTableVersionsRequest, ListTablesRequest, ManagedTable, TableVersion, WriteTableRequest,
    WriteTableResponse,
};

pub use crate::uploads::{Chunk, chunks_of};
use crate::{
    Client, Items, Result,
    lists::paged,
    uploads::{first_chunk, parts_of, reply_to_upload},
};

impl Client {
    /// Writes a file to the table that `request` names, whose own `data` and `last` are not used.
    /// If `chunks` fails, nothing is written and that error is returned.
    pub async fn write_table(
        &self,
        request: WriteTableRequest,
        mut chunks: Items<Chunk>,
    ) -> Result<WriteTableResponse> {
        let Chunk { data, last } = first_chunk(&mut chunks).await?;
        let part =
            |Chunk { data, last }: Chunk| WriteTableRequest { data, last, ..WriteTableRequest::default() };
        let (parts, failure) = parts_of(WriteTableRequest { data, last, ..request }, chunks, part);
        reply_to_upload(self.tables().write_table(parts).await, failure)
    }

    /// `parent` is the resource name of a metalake or a schema.
    pub fn list_tables(&self, parent: &str) -> Items<ManagedTable> {
        paged!(self.tables(), list_tables, tables, ListTablesRequest { parent: parent.to_owned() })
    }

    /// The versions of the table with this resource name, newest first.
    pub fn list_table_versions(&self, table: &str) -> Items<TableVersion> {
        paged!(
            self.tables(),
            list_table_versions,
            table_versions,
            ListTableVersionsRequest { parent: table.to_owned() }
        )
    }
}
