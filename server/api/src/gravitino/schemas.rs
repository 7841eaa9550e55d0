//! Schemas. A nested one is named by its levels, with colons between them.

use percent_encoding::percent_decode_str;
use serde_json::json;
use tarn_proto::{
    Audit, CreateSchemaRequest, DeleteSchemaRequest, GetSchemaRequest, ListSchemasRequest, Schema,
    UpdateSchemaRequest,
};

use super::{
    Reply,
    at::{At, LEVEL_SEPARATOR, all},
    refusal::unsupported,
    shown,
    updates::Edits,
};
use crate::face::call;

fn reply(mut schema: Schema) -> Reply {
    shown::add_property(&mut schema.properties, "location", &schema.storage_location);
    let made = Audit {
        creator: schema.owner,
        create_time: schema.create_time,
        updater: String::new(),
        update_time: schema.update_time,
    };
    let name = schema.path.join(LEVEL_SEPARATOR);
    Ok(json!({"schema": shown::described(&name, &schema.comment, &schema.properties, Some(&made))}))
}

/// One level: the top, or the children of `parentSchema`.
pub async fn list(at: &At) -> Reply {
    let above = match at.parameter("parentSchema") {
        "" => Vec::new(),
        parent => {
            let name = at.schema_named(at.catalog(), parent).await.to_string();
            call!(at.get_schema(GetSchemaRequest { name, ..GetSchemaRequest::default() }))?.path
        }
    };
    let mut schemas = all!(at.list_schemas(ListSchemasRequest { parent: at.catalog().to_string() }).schemas)?;
    schemas.retain(|schema| schema.path.len() == above.len() + 1 && schema.path.starts_with(&above));
    let names = schemas.into_iter().map(|schema| schema.path.join(LEVEL_SEPARATOR));
    Ok(shown::identifiers(&[at.metalake.as_str(), at.part("catalog")], names))
}

pub async fn get(at: &At) -> Reply {
    let request = GetSchemaRequest { name: at.schema().to_string(), ..GetSchemaRequest::default() };
    reply(call!(at.get_schema(request))?)
}

pub async fn create(at: &At) -> Reply {
    let body = at.body()?;
    let mut name = body.text("name")?;
    if at.is_from_python {
        // It escapes this one name in a body as it would in a path.
        name = percent_decode_str(&name).decode_utf8_lossy().into_owned();
    }
    let path = at.schema_named(at.catalog(), &name).await.path;
    let (comment, properties) = (body.optional("comment")?, body.optional("properties")?);
    let schema = Some(Schema { path, comment, properties, ..Schema::default() });
    reply(call!(at.create_schema(CreateSchemaRequest { parent: at.catalog().to_string(), schema }))?)
}

pub async fn alter(at: &At) -> Reply {
    let edits = Edits::of(at)?;
    if edits.new_name.is_some() || edits.comment.is_some() {
        return Err(unsupported("a schema takes only the updates setProperty and removeProperty").into());
    }
    let update_mask = edits.mask();
    let schema = Some(Schema { name: at.schema().to_string(), properties: edits.set, ..Schema::default() });
    reply(call!(at.update_schema(UpdateSchemaRequest { schema, update_mask }))?)
}

pub async fn delete(at: &At) -> Reply {
    let request = DeleteSchemaRequest { name: at.schema().to_string(), cascade: at.flag("cascade")? };
    at.dropped(call!(at.delete_schema(request))).await
}
