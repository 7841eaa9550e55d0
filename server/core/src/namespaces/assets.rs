use futures::future::BoxFuture;
use tarn_connector::{Connector, ErrorKind, Listing, Page, secrets};
use tarn_proto::{
    AlterAssetRequest, Alteration, Asset, AssetKind, CreateAssetRequest, DeleteAssetRequest, GetAssetRequest,
    ListAssetsRequest, ListAssetsResponse, ListFilesRequest, ListFilesResponse, ListPartitionsRequest,
    ListPartitionsResponse, View,
    names::{AssetName, SchemaName},
};

use super::{
    Source,
    filling::Filling,
    permit::{is_owner, may_alter},
    schema_words,
    spelling::Purpose,
    validate,
};
use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    discovery,
    index::{self, Author},
    paging::{Cursor, Pager},
};

/// How many of a source's pages one call reads in order to fill its own, if nothing in them is hidden.
const MOST_PAGES_A_CALL: usize = 8;

fn present(mut asset: Asset, schema: &SchemaName) -> Asset {
    index::clean_asset(&mut asset);
    index::named_asset(asset, schema)
}

/// For an answer that is one asset.
async fn present_one(source: &Source, asset: Asset, schema: &SchemaName) -> Result<Asset> {
    Ok(present(source.conceal(schema, vec![asset]).await?.pop().unwrap_or_default(), schema))
}

/// Boxed, since it is large and would be copied with every get from the index.
fn get_live<'a>(source: &'a Source, name: &'a AssetName) -> BoxFuture<'a, Result<Asset>> {
    Box::pin(async move {
        let mut asset = source.permitted_asset(name, Rights::require_sight).await?;
        if asset.kind() == AssetKind::Model {
            let at = source.asset(name);
            asset = source.ask(discovery::with_versions(&source.connector, &at, asset)).await?;
        }
        present_one(source, asset, &name.schema).await
    })
}

fn query_of(request: &ListAssetsRequest) -> Result<(Option<AssetKind>, Pager)> {
    let kind = Some(request.kind()).filter(|kind| AssetKind::IN_SCHEMA.contains(kind));
    if kind.is_none() && request.kind != 0 {
        return Err(Error::invalid("kind", "a schema holds no assets of that kind"));
    }
    let query = ("assets", &request.parent, request.kind, request.view() == View::Indexed);
    Ok((kind, Pager::new(query, request.page_size, &request.page_token)?))
}

/// Goes through the provider's listings in turn. The cursor's number says which one it is in.
async fn list_live(
    source: &Source,
    schema: &SchemaName,
    kind: Option<AssetKind>,
    pager: Pager,
) -> Result<ListAssetsResponse> {
    let provider = source.held.provider;
    let listings: Vec<_> =
        provider.listings.iter().filter(|kinds| kind.is_none_or(|kind| kinds.contains(&kind))).collect();
    if let Some(kind) = kind.filter(|_| listings.is_empty()) {
        return Err(tarn_connector::Error::unsupported(format!(
            "provider {} holds no {}s",
            provider.name,
            kind.word()
        ))
        .into());
    }
    let (at, mut exceptions) = (source.schema(schema), source.exceptions(schema).await?);
    let mut turn = pager.after.number as usize;
    let mut filling = Filling::new(pager);
    while let Some((kinds, request)) = listings.get(turn).zip(filling.request(MOST_PAGES_A_CALL)) {
        let listed = async {
            match source.connector.list_assets(&at, Listing { kinds, with_columns: true }, &request).await {
                // A server that lacks this part of the API holds nothing of the kind.
                Err(error) if error.kind == ErrorKind::Unsupported && kind.is_none() && turn > 0 => {
                    Ok(Page::last(Vec::new()))
                }
                other => other,
            }
        };
        let page = source.ask(listed).await?;
        let shown = source.sift(schema, &mut exceptions, &page.items).await?;
        let is_wanted = |asset: &Asset| kind.is_none_or(|kind| asset.kind() == kind);
        turn += usize::from(filling.take(source, page, &shown, is_wanted)?);
    }
    let Filling { items, pager, token, .. } = filling;
    let assets =
        source.conceal(schema, items).await?.into_iter().map(|asset| present(asset, schema)).collect();
    let next = (turn < listings.len())
        .then(|| Cursor { number: turn as i64, ..Cursor::text(token.unwrap_or_default()) });
    Ok(ListAssetsResponse { assets, next_page_token: pager.token(next) })
}

impl Core {
    pub async fn list_assets(
        &self,
        caller: Caller,
        request: ListAssetsRequest,
    ) -> Result<ListAssetsResponse> {
        let name = SchemaName::parse(&request.parent)?;
        let source = self.source_to_read(&caller, &name.catalog, request.view(), request.kind()).await?;
        let Some(source) = source else {
            let page = self.read(move |db| {
                let (held, rights) = db.catalog_in_use(&caller, &name.catalog)?;
                rights.require_sight(&held.schema_place(&name.path), &schema_words(&name))?;
                let (kind, pager) = query_of(&request)?;
                db.indexed_assets(&rights, &held, &name, kind, &pager)
            });
            return page.await;
        };
        source.require_schema(&name)?;
        let (kind, pager) = query_of(&request)?;
        source.check_schema_spelling(&name, Purpose::Use).await?;
        list_live(&source, &name, kind, pager).await
    }

    pub async fn get_asset(&self, caller: Caller, request: GetAssetRequest) -> Result<Asset> {
        let name = AssetName::parse(&request.name)?;
        let asset = if let Some(time) = request.as_of_time {
            self.read(move |db| db.asset_as_of(&caller, &request.name, tarn_proto::time::to_millis(&time)))
                .await?
        } else if let Some(source) =
            self.source_to_read(&caller, &name.schema.catalog, request.view(), name.kind).await?
        {
            get_live(&source, &name).await?
        } else {
            let name = name.clone();
            self.read(move |db| db.indexed_asset(&caller, &name)).await?
        };
        if name.kind == AssetKind::View && asset.kind() != AssetKind::View {
            return Err(Error::not_found("view", &name.full_name()));
        }
        Ok(asset)
    }

    pub async fn create_asset(&self, caller: Caller, request: CreateAssetRequest) -> Result<Asset> {
        let schema = SchemaName::parse(&request.parent)?;
        let source = self.source(&caller, &schema.catalog).await?;
        let asset = request.asset.unwrap_or_default();
        source.require_to_create(&schema, asset.kind())?;
        source.check_writable()?;
        if source.held.is_managed() {
            let message = "a managed catalog's assets are made by `tarn table register`, `tarn table create`, \
                           `tarn flow register` and the runs of flows";
            return Err(tarn_connector::Error::unsupported(message).into());
        }
        validate::new_asset(&asset)?;
        let name = schema.asset(asset.kind(), &asset.short_name);
        source.check_schema_spelling(&name.schema, Purpose::Keep).await?;
        source.vacate(&name).await?;
        let created = source.ask(source.connector.create_asset(&source.asset(&name), &asset)).await?;
        let (held, kept) = (source.held.clone(), created.clone());
        self.write(move |db| db.note_created_asset(&caller, &held, &name.schema.path, kept)).await?;
        present_one(&source, created, &schema).await
    }

    pub async fn alter_asset(&self, caller: Caller, request: AlterAssetRequest) -> Result<Asset> {
        let name = AssetName::parse(&request.name)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
        if source.keeps(name.kind) {
            return self.write(move |db| db.alter_managed_asset(&caller, &name, request.changes)).await;
        }
        source.permit(&name, may_alter).await?;
        source.check_writable()?;
        let changes = validate::alterations(request.changes)?;
        let altered = source.ask(source.connector.alter_asset(&source.asset(&name), &changes)).await?;
        let altered = present_one(&source, altered, &name.schema).await?;
        if changes.iter().any(|change| matches!(change, Alteration::Rename(_))) {
            let author = Author::person(&caller, source.held.catalog.metalake_id);
            let new_name = name.schema.asset(name.kind, &altered.short_name);
            self.write(move |db| db.note_renamed_asset(&author, &source.held, &name, &new_name)).await?;
        }
        Ok(altered)
    }

    pub async fn delete_asset(&self, caller: Caller, request: DeleteAssetRequest) -> Result<()> {
        let name = AssetName::parse(&request.name)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
        if source.keeps(name.kind) {
            return self.write(move |db| db.delete_managed_asset(&caller, &name, request.force)).await;
        }
        source.permit(&name, is_owner).await?;
        source.check_writable()?;
        source.ask(source.connector.drop_asset(&source.asset(&name))).await?;
        let author = Author::person(&caller, source.held.catalog.metalake_id);
        self.write(move |db| db.note_dropped_asset(&author, &source.held, &name)).await
    }

    pub async fn list_partitions(
        &self,
        caller: Caller,
        request: ListPartitionsRequest,
    ) -> Result<ListPartitionsResponse> {
        let name = AssetName::parse(&request.parent)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
        source.permit(&name, Rights::require_sight).await?;
        let mut pager = Pager::new(("partitions", &request.parent), request.page_size, &request.page_token)?;
        let mut page =
            source.ask(source.connector.list_partitions(&source.asset(&name), &pager.of_source())).await?;
        pager.follow(&source, &page)?;
        for partition in &mut page.items {
            secrets::mask_properties(None, &mut partition.properties);
            secrets::mask_in_place(&mut partition.storage_location);
        }
        Ok(ListPartitionsResponse {
            partitions: page.items,
            next_page_token: pager.token_of_source(page.next),
        })
    }

    pub async fn list_files(&self, caller: Caller, request: ListFilesRequest) -> Result<ListFilesResponse> {
        let name = AssetName::parse(&request.parent)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
        source.permit(&name, Rights::require_sight).await?;
        let mut pager =
            Pager::new(("files", &request.parent, &request.path), request.page_size, &request.page_token)?;
        let page = source
            .ask(source.connector.list_files(&source.asset(&name), &request.path, &pager.of_source()))
            .await?;
        pager.follow(&source, &page)?;
        Ok(ListFilesResponse { files: page.items, next_page_token: pager.token_of_source(page.next) })
    }
}
