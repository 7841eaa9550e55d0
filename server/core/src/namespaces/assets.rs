use tarn_connector::{Connector, ErrorKind, Listing, PageRequest, secrets};
use tarn_proto::{
    AlterAssetRequest, Alteration, Asset, AssetKind, CreateAssetRequest, DeleteAssetRequest, GetAssetRequest,
    ListAssetsRequest, ListAssetsResponse, ListFilesRequest, ListFilesResponse, ListPartitionsRequest,
    ListPartitionsResponse, View,
    names::{AssetName, SchemaName},
};

use super::{Source, validate};
use crate::{
    Caller, Core, Error, Result, discovery,
    index::{self, Author},
    paging::{Cursor, Pager},
};

/// How many of a source's pages one call reads in order to fill its own.
const MOST_PAGES_A_CALL: usize = 8;

fn present(mut asset: Asset, schema: &SchemaName) -> Asset {
    index::clean_asset(&mut asset);
    index::named_asset(asset, schema)
}

/// Goes through the provider's listings in turn. The cursor's number says which one it is in.
async fn list_live(
    source: &Source,
    schema: &SchemaName,
    kind: Option<AssetKind>,
    mut pager: Pager,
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
    let (at, mut assets) = (source.schema(schema), Vec::new());
    let (mut turn, mut token) = (pager.after.number as usize, pager.of_source().token);
    for _ in 0..MOST_PAGES_A_CALL {
        let Some(kinds) = listings.get(turn).filter(|_| assets.len() < pager.size) else { break };
        let request = PageRequest { token: token.take(), size: pager.size - assets.len() };
        let listed = async {
            match source.connector.list_assets(&at, Listing { kinds, with_columns: true }, &request).await {
                // A server that lacks this part of the API holds nothing of the kind.
                Err(error) if error.kind == ErrorKind::Unsupported && kind.is_none() && turn > 0 => Ok(None),
                other => other.map(Some),
            }
        };
        if let Some(page) = source.ask(listed).await? {
            pager.follow(source, &page)?;
            let wanted = page.items.into_iter().filter(|asset| kind.is_none_or(|kind| asset.kind() == kind));
            assets.extend(wanted.map(|asset| present(asset, schema)));
            token = page.next;
        }
        turn += usize::from(token.is_none());
    }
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
        let kind = Some(request.kind()).filter(|kind| AssetKind::IN_SCHEMA.contains(kind));
        if kind.is_none() && request.kind != 0 {
            return Err(Error::invalid("kind", "a schema holds no assets of that kind"));
        }
        let is_indexed = request.view() == View::Indexed;
        let pager = Pager::new(
            ("assets", &request.parent, request.kind, is_indexed),
            request.page_size,
            &request.page_token,
        )?;
        if is_indexed {
            return self.read(move |db| db.indexed_assets(&caller, &name, kind, &pager)).await;
        }
        list_live(&self.source(&caller, &name.catalog).await?, &name, kind, pager).await
    }

    pub async fn get_asset(&self, caller: Caller, request: GetAssetRequest) -> Result<Asset> {
        let name = AssetName::parse(&request.name)?;
        let asset = if let Some(time) = request.as_of_time {
            self.read(move |db| db.asset_as_of(&caller, &request.name, tarn_proto::time::to_millis(&time)))
                .await?
        } else if request.view() == View::Indexed {
            let name = name.clone();
            self.read(move |db| db.indexed_asset(&caller, &name)).await?
        } else {
            let source = self.source(&caller, &name.schema.catalog).await?;
            let at = source.asset(&name);
            let read = async {
                discovery::with_versions(&source.connector, &at, source.connector.get_asset(&at).await?).await
            };
            present(source.ask(read).await?, &name.schema)
        };
        if name.kind == AssetKind::View && asset.kind() != AssetKind::View {
            return Err(Error::not_found("view", &name.full_name()));
        }
        Ok(asset)
    }

    pub async fn create_asset(&self, caller: Caller, request: CreateAssetRequest) -> Result<Asset> {
        let schema = SchemaName::parse(&request.parent)?;
        let source = self.writable_source(&caller, &schema.catalog).await?;
        let asset = request.asset.unwrap_or_default();
        validate::new_asset(&asset)?;
        let at = source.schema(&schema).asset(asset.kind(), &asset.short_name);
        Ok(present(source.ask(source.connector.create_asset(&at, &asset)).await?, &schema))
    }

    pub async fn alter_asset(&self, caller: Caller, request: AlterAssetRequest) -> Result<Asset> {
        let name = AssetName::parse(&request.name)?;
        let source = self.writable_source(&caller, &name.schema.catalog).await?;
        let changes = validate::alterations(request.changes)?;
        let altered = present(
            source.ask(source.connector.alter_asset(&source.asset(&name), &changes)).await?,
            &name.schema,
        );
        if changes.iter().any(|change| matches!(change, Alteration::Rename(_))) {
            let (author, new_name) =
                (Author::person(&caller, source.held.catalog.metalake_id), altered.short_name.clone());
            self.write(move |db| db.note_renamed_asset(&author, &source.held, &name, &new_name)).await?;
        }
        Ok(altered)
    }

    pub async fn delete_asset(&self, caller: Caller, request: DeleteAssetRequest) -> Result<()> {
        let name = AssetName::parse(&request.name)?;
        let source = self.writable_source(&caller, &name.schema.catalog).await?;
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
        let mut pager = Pager::new(("partitions", &request.parent), request.page_size, &request.page_token)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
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
        let mut pager =
            Pager::new(("files", &request.parent, &request.path), request.page_size, &request.page_token)?;
        let source = self.source(&caller, &name.schema.catalog).await?;
        let page = source
            .ask(source.connector.list_files(&source.asset(&name), &request.path, &pager.of_source()))
            .await?;
        pager.follow(&source, &page)?;
        Ok(ListFilesResponse { files: page.items, next_page_token: pager.token_of_source(page.next) })
    }
}
