//! Every list call as a stream of its items. Parents are given as resource names.

use async_stream::try_stream;
use futures::StreamExt;
use tarn_proto::{
    Asset, AssetKind, Catalog, Change, Connection, FileEntry, Ingestion, ListAssetsRequest,
    ListCatalogsRequest, ListChangesRequest, ListConnectionsRequest, ListFilesRequest, ListIngestionsRequest,
    ListMetalakesRequest, ListModelVersionsRequest, ListPartitionsRequest, ListProvidersRequest,
    ListRunScopesRequest, ListRunsRequest, ListSchemasRequest, Metalake, ModelVersion, Partition, Provider,
    Run, Schema, Scope, View,
};
use tonic::Code;

use crate::{Client, Error, Items, Result};

pub(crate) const PAGE_SIZE: i32 = 1000;

/// Asks `fetch` for one page after another. Only an empty token ends a list; an empty page does not.
pub(crate) fn pages<T, F>(mut fetch: impl FnMut(String) -> F + Send + 'static) -> Items<T>
where
    T: Send + 'static,
    F: Future<Output = Result<(Vec<T>, String)>> + Send + 'static,
{
    let items = try_stream! {
        let mut token = String::new();
        loop {
            let page = fetch(token.clone());
            let (items, next_token) = page.await?;
            for item in items {
                yield item;
            }
            if next_token.is_empty() {
                break;
            }
            token = advance(&token, next_token)?;
        }
    };
    items.boxed()
}

fn advance(token: &str, next_token: String) -> Result<String> {
    if next_token == token {
        return Err(Error::new(Code::Internal, "the server sent the same page token twice"));
    }
    Ok(next_token)
}

macro_rules! paged {
    ($service:expr, $method:ident, $items:ident, $request:ident { $($field:ident: $value:expr),* }) => {{
        let service = $service;
        let first = $request { $($field: $value,)* page_size: $crate::lists::PAGE_SIZE, page_token: String::new() };
        $crate::lists::pages(move |page_token| {
            let mut service = service.clone();
            let request = $request { page_token, ..first.clone() };
            async move {
                let page = service.$method(request).await?.into_inner();
                Ok::<_, $crate::Error>((page.$items, page.next_page_token))
            }
        })
    }};
}
pub(crate) use paged;

impl Client {
    pub fn list_metalakes(&self) -> Items<Metalake> {
        paged!(self.metalakes(), list_metalakes, metalakes, ListMetalakesRequest {})
    }

    pub fn list_providers(&self) -> Items<Provider> {
        paged!(self.providers(), list_providers, providers, ListProvidersRequest {})
    }

    pub fn list_connections(&self) -> Items<Connection> {
        paged!(
            self.connections(),
            list_connections,
            connections,
            ListConnectionsRequest { parent: self.metalake_name() }
        )
    }

    pub fn list_catalogs(&self) -> Items<Catalog> {
        paged!(self.catalogs(), list_catalogs, catalogs, ListCatalogsRequest { parent: self.metalake_name() })
    }

    pub fn list_ingestions(&self) -> Items<Ingestion> {
        paged!(
            self.ingestions(),
            list_ingestions,
            ingestions,
            ListIngestionsRequest { parent: self.metalake_name() }
        )
    }

    /// The changes whose sequence is greater than `after`.
    pub fn list_changes(&self, after: i64) -> Items<Change> {
        paged!(
            self.index(),
            list_changes,
            changes,
            ListChangesRequest { parent: self.metalake_name(), after_sequence: after }
        )
    }

    pub fn list_schemas(&self, catalog: &str, view: View) -> Items<Schema> {
        paged!(
            self.schemas(),
            list_schemas,
            schemas,
            ListSchemasRequest { parent: catalog.to_owned(), view: view.into() }
        )
    }

    /// `AssetKind::Unspecified` lists every kind.
    pub fn list_assets(&self, schema: &str, kind: AssetKind, view: View) -> Items<Asset> {
        paged!(
            self.assets(),
            list_assets,
            assets,
            ListAssetsRequest { parent: schema.to_owned(), kind: kind.into(), view: view.into() }
        )
    }

    pub fn list_partitions(&self, table: &str) -> Items<Partition> {
        paged!(self.assets(), list_partitions, partitions, ListPartitionsRequest { parent: table.to_owned() })
    }

    /// An empty `folder` is the fileset's top.
    pub fn list_files(&self, fileset: &str, folder: &str) -> Items<FileEntry> {
        paged!(
            self.assets(),
            list_files,
            files,
            ListFilesRequest { parent: fileset.to_owned(), path: folder.to_owned() }
        )
    }

    pub fn list_model_versions(&self, model: &str) -> Items<ModelVersion> {
        paged!(
            self.assets(),
            list_model_versions,
            model_versions,
            ListModelVersionsRequest { parent: model.to_owned() }
        )
    }

    /// The runs of a metalake or of one item, newest first.
    pub fn list_runs(&self, parent: &str) -> Items<Run> {
        paged!(self.runs(), list_runs, runs, ListRunsRequest { parent: parent.to_owned() })
    }

    pub fn list_run_scopes(&self, run: &str, only_problems: bool) -> Items<Scope> {
        paged!(
            self.runs(),
            list_run_scopes,
            scopes,
            ListRunScopesRequest { parent: run.to_owned(), problems_only: only_problems }
        )
    }
}

#[cfg(test)]
mod tests {
    use futures::{TryStreamExt, executor::block_on, future::ready};

    use super::*;

    #[test]
    fn an_empty_page_does_not_end_a_list() {
        let items = pages(|token: String| {
            ready(Ok(match token.as_str() {
                "" => (vec![1], "a".to_owned()),
                "a" => (vec![], "b".to_owned()),
                _ => (vec![2], String::new()),
            }))
        });
        assert_eq!(block_on(items.try_collect::<Vec<i32>>()).unwrap(), [1, 2]);
    }

    #[test]
    fn a_token_that_repeats_is_an_error() {
        let items = pages(|_| ready(Ok((vec![1], "a".to_owned()))));
        assert!(block_on(items.try_collect::<Vec<i32>>()).is_err());
    }
}
