use tarn_connector::{Connector, PropertyChanges};
use tarn_proto::{
    AssetKind, CreateSchemaRequest, DeleteSchemaRequest, GetSchemaRequest, ListSchemasRequest,
    ListSchemasResponse, Privilege, Properties, Schema, UpdateSchemaRequest, View,
    names::{CatalogName, SchemaName},
};

use super::{Source, catalog_words, edit::Edit, filling::Filling, schema_words, spelling::Purpose};
use crate::{
    Caller, Core, Error, Result,
    access::Place,
    index::{self, Author},
    paging::Pager,
    record::check_name,
};

fn present(mut schema: Schema, catalog: &CatalogName) -> Schema {
    index::clean_schema(&mut schema);
    index::named_schema(schema, catalog)
}

fn pager_of(request: &ListSchemasRequest) -> Result<Pager> {
    let query = ("schemas", &request.parent, request.view() == View::Indexed);
    Pager::new(query, request.page_size, &request.page_token)
}

/// The properties that an update leaves a schema with.
pub(crate) fn edited_properties(current: &Schema, request: UpdateSchemaRequest) -> Result<Properties> {
    let given = request.schema.unwrap_or_default();
    let (mut comment, mut properties) = (current.comment.clone(), current.properties.clone());
    Edit { comment: given.comment, properties: given.properties, mask: request.update_mask }
        .apply_plain(&mut comment, &mut properties)?;
    if comment != current.comment || !(given.path.is_empty() || given.path == current.path) {
        let problem = "a schema's name and comment are fixed; only its properties can change";
        return Err(Error::invalid("schema", problem));
    }
    Ok(properties)
}

async fn list_live(source: &Source, catalog: &CatalogName, pager: Pager) -> Result<ListSchemasResponse> {
    let (at, mut filling) = (source.held.reference(), Filling::new(pager));
    while let Some(request) = filling.request(1) {
        let page = source.ask(source.connector.list_schemas(&at, &request)).await?;
        let shown: Vec<bool> = page
            .items
            .iter()
            .map(|schema| source.rights.sees(&source.held.schema_place(&schema.path)))
            .collect();
        if filling.take(source, page, &shown, |_| true)? {
            break;
        }
    }
    Ok(ListSchemasResponse {
        schemas: filling.items.into_iter().map(|schema| present(schema, catalog)).collect(),
        next_page_token: filling.pager.token_of_source(filling.token),
    })
}

impl Core {
    /// For altering or dropping a schema.
    async fn source_of_owned(&self, caller: &Caller, name: &SchemaName) -> Result<Source> {
        let source = self.source(caller, &name.catalog).await?;
        source.rights.require_owner(&source.held.schema_place(&name.path), &schema_words(name))?;
        source.check_writable()?;
        source.check_schema_spelling(name, Purpose::Use).await?;
        Ok(source)
    }

    pub async fn list_schemas(
        &self,
        caller: Caller,
        request: ListSchemasRequest,
    ) -> Result<ListSchemasResponse> {
        let name = CatalogName::parse(&request.parent)?;
        let source = self.source_to_read(&caller, &name, request.view(), AssetKind::Unspecified).await?;
        let Some(source) = source else {
            let page = self.read(move |db| {
                let (held, rights) = db.catalog_in_use(&caller, &name)?;
                db.indexed_schemas(&rights, &held, &name, &pager_of(&request)?)
            });
            return page.await;
        };
        list_live(&source, &name, pager_of(&request)?).await
    }

    pub async fn get_schema(&self, caller: Caller, request: GetSchemaRequest) -> Result<Schema> {
        let name = SchemaName::parse(&request.name)?;
        let source =
            self.source_to_read(&caller, &name.catalog, request.view(), AssetKind::Unspecified).await?;
        let Some(source) = source else {
            return self.read(move |db| db.indexed_schema(&caller, &name)).await;
        };
        source.require_schema(&name)?;
        source.check_schema_spelling(&name, Purpose::Use).await?;
        Ok(present(source.ask(source.connector.get_schema(&source.schema(&name))).await?, &name.catalog))
    }

    pub async fn create_schema(&self, caller: Caller, request: CreateSchemaRequest) -> Result<Schema> {
        let catalog = CatalogName::parse(&request.parent)?;
        let (asker, asked) = (caller.clone(), catalog.clone());
        if self.read(move |db| db.is_or_will_be_managed(&asker, &asked)).await? {
            let schema = request.schema.unwrap_or_default();
            return self.write(move |db| db.create_managed_schema(&caller, &catalog, schema)).await;
        }
        let source = self.source(&caller, &catalog).await?;
        let Schema { path, comment, properties, storage_location, .. } = request.schema.unwrap_or_default();
        let (above, what) = match path.split_last() {
            Some((_, outer)) if !outer.is_empty() => {
                (source.held.schema_place(outer), schema_words(&catalog.schema(outer.to_vec())))
            }
            _ => (Place::Catalog(source.held.catalog.id), catalog_words(&catalog.catalog)),
        };
        source.rights.require(Privilege::CreateSchema, &above, &what)?;
        source.check_writable()?;
        check_name("schema.path", path.first().map_or("", String::as_str))?;
        path.iter().try_for_each(|level| check_name("schema.path", level))?;
        if let [outer @ .., _] = path.as_slice()
            && !outer.is_empty()
        {
            source.check_schema_spelling(&catalog.schema(outer.to_vec()), Purpose::Keep).await?;
        }
        let at = source.held.reference().schema(path.clone());
        let wanted = Schema { path, comment, properties, storage_location, ..Schema::default() };
        let created = source.ask(source.connector.create_schema(&at, &wanted)).await?;
        let kept = created.clone();
        self.write(move |db| db.note_created_schema(&caller, &source.held, kept)).await?;
        Ok(present(created, &catalog))
    }

    pub async fn update_schema(&self, caller: Caller, request: UpdateSchemaRequest) -> Result<Schema> {
        let name = SchemaName::parse(request.schema.as_ref().map_or("", |given| given.name.as_str()))?;
        let source = self.source_of_owned(&caller, &name).await?;
        if source.held.is_managed() {
            return self.write(move |db| db.update_managed_schema(&caller, &name, request)).await;
        }
        let at = source.schema(&name);
        let current = source.ask(source.connector.get_schema(&at)).await?;

        let mut set = edited_properties(&current, request)?;
        let remove: Vec<String> =
            current.properties.keys().filter(|key| !set.contains_key(*key)).cloned().collect();
        set.retain(|key, value| current.properties.get(key) != Some(value));
        if set.is_empty() && remove.is_empty() {
            return Ok(present(current, &name.catalog));
        }
        let updated =
            source.ask(source.connector.update_schema(&at, &PropertyChanges { set, remove })).await?;
        Ok(present(updated, &name.catalog))
    }

    pub async fn delete_schema(&self, caller: Caller, request: DeleteSchemaRequest) -> Result<()> {
        let name = SchemaName::parse(&request.name)?;
        let source = self.source_of_owned(&caller, &name).await?;
        if source.held.is_managed() {
            return self.write(move |db| db.delete_managed_schema(&caller, &name, request.cascade)).await;
        }
        source.ask(source.connector.drop_schema(&source.schema(&name), request.cascade)).await?;
        let author = Author::person(&caller, source.held.catalog.metalake_id);
        self.write(move |db| db.note_dropped_schema(&author, &source.held, &name.path)).await
    }
}
