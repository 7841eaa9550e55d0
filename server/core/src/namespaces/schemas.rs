use tarn_connector::{Connector, PropertyChanges};
use tarn_proto::{
    CreateSchemaRequest, DeleteSchemaRequest, GetSchemaRequest, ListSchemasRequest, ListSchemasResponse,
    Schema, UpdateSchemaRequest, View,
    names::{CatalogName, SchemaName},
};

use super::edit::Edit;
use crate::{
    Caller, Core, Error, Result,
    index::{self, Author},
    paging::Pager,
    record::check_name,
};

fn present(mut schema: Schema, catalog: &CatalogName) -> Schema {
    index::clean_schema(&mut schema);
    index::named_schema(schema, catalog)
}

impl Core {
    pub async fn list_schemas(
        &self,
        caller: Caller,
        request: ListSchemasRequest,
    ) -> Result<ListSchemasResponse> {
        let name = CatalogName::parse(&request.parent)?;
        let is_indexed = request.view() == View::Indexed;
        let mut pager =
            Pager::new(("schemas", &request.parent, is_indexed), request.page_size, &request.page_token)?;
        if is_indexed {
            return self.read(move |db| db.indexed_schemas(&caller, &name, &pager)).await;
        }
        let source = self.source(&caller, &name).await?;
        let page =
            source.ask(source.connector.list_schemas(&source.held.reference(), &pager.of_source())).await?;
        pager.follow(&source, &page)?;
        let page = page.map(|schema| present(schema, &name));
        Ok(ListSchemasResponse { schemas: page.items, next_page_token: pager.token_of_source(page.next) })
    }

    pub async fn get_schema(&self, caller: Caller, request: GetSchemaRequest) -> Result<Schema> {
        let name = SchemaName::parse(&request.name)?;
        if request.view() == View::Indexed {
            return self.read(move |db| db.indexed_schema(&caller, &name)).await;
        }
        let source = self.source(&caller, &name.catalog).await?;
        Ok(present(source.ask(source.connector.get_schema(&source.schema(&name))).await?, &name.catalog))
    }

    pub async fn create_schema(&self, caller: Caller, request: CreateSchemaRequest) -> Result<Schema> {
        let catalog = CatalogName::parse(&request.parent)?;
        let source = self.writable_source(&caller, &catalog).await?;
        let Schema { path, comment, properties, storage_location, .. } = request.schema.unwrap_or_default();
        check_name("schema.path", path.first().map_or("", String::as_str))?;
        path.iter().try_for_each(|level| check_name("schema.path", level))?;
        let at = source.held.reference().schema(path.clone());
        let wanted = Schema { path, comment, properties, storage_location, ..Schema::default() };
        let created = source.ask(source.connector.create_schema(&at, &wanted)).await?;
        let path = created.path.clone();
        self.write(move |db| db.note_created_schema(&caller, &source.held, &path)).await?;
        Ok(present(created, &catalog))
    }

    pub async fn update_schema(&self, caller: Caller, request: UpdateSchemaRequest) -> Result<Schema> {
        let given = request.schema.unwrap_or_default();
        let name = SchemaName::parse(&given.name)?;
        let source = self.writable_source(&caller, &name.catalog).await?;
        let at = source.schema(&name);
        let current = source.ask(source.connector.get_schema(&at)).await?;

        let (mut comment, mut set) = (current.comment.clone(), current.properties.clone());
        Edit { comment: given.comment, properties: given.properties, mask: request.update_mask }
            .apply_plain(&mut comment, &mut set)?;
        if comment != current.comment || !(given.path.is_empty() || given.path == current.path) {
            return Err(Error::invalid(
                "schema",
                "a schema's name and comment are fixed; only its properties can change",
            ));
        }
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
        let source = self.writable_source(&caller, &name.catalog).await?;
        source.ask(source.connector.drop_schema(&source.schema(&name), request.cascade)).await?;
        let author = Author::person(&caller, source.held.catalog.metalake_id);
        self.write(move |db| db.note_dropped_schema(&author, &source.held, &name.path)).await
    }
}
