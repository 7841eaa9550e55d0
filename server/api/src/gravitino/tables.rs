//! Tables.

use serde_json::json;
use tarn_core::{Code, Error, Result};
use tarn_proto::{
    Alteration, Asset, Column, ColumnRename, Detail, ExplainAccessRequest, WhoAmIRequest, names::Collection,
};

use super::{
    Reply, assets,
    at::At,
    layout::{self, top_column},
    refusal::unsupported,
    roles::read_privilege,
    shown::{self, add_property},
    types,
    updates::{Update, updates},
};
use crate::face::call;

const LOCATION: &str = "location";
const TABLE_TYPE: &str = "table-type";
const FORMAT: &str = "format";

fn reply(mut asset: Asset) -> Reply {
    let table = asset.table().cloned().unwrap_or_default();
    let properties = &mut asset.properties;
    add_property(properties, LOCATION, &asset.storage_location);
    add_property(properties, TABLE_TYPE, &table.table_type);
    add_property(properties, FORMAT, &table.data_source_format);
    if let Some(hive) = &table.hive {
        add_property(properties, "input-format", &hive.input_format);
        add_property(properties, "output-format", &hive.output_format);
        add_property(properties, "serde-lib", &hive.serde);
        for (key, value) in &hive.serde_properties {
            add_property(properties, &format!("serde.parameter.{key}"), value);
        }
    }
    let mut shown = shown::asset(&asset);
    shown["columns"] = asset.columns.iter().map(types::show_column).collect();
    layout::show(&table, &mut shown);
    Ok(json!({"table": shown}))
}

/// An engine that is about to write names the privileges for that, and counts on a denial.
async fn require_named_privileges(at: &At) -> Result<()> {
    let named = at.parameter("privileges");
    if named.is_empty() {
        return Ok(());
    }
    let (caller, table) = (call!(at.who_am_i(WhoAmIRequest { parent: at.parent() }))?.user, at.asset());
    for word in named.split(',') {
        let request = ExplainAccessRequest {
            user: Collection::Users.name(&at.metalake, &caller),
            object: table.to_string(),
            privilege: read_privilege(word.trim())?.into(),
            ownership: false,
        };
        if !call!(at.explain_access(request))?.allowed {
            let message = format!("{caller} lacks {word} for table {}", table.full_name());
            return Err(Error::new(Code::PermissionDenied, "PERMISSION_DENIED", message));
        }
    }
    Ok(())
}

pub async fn get(at: &At) -> Reply {
    let table = assets::get(at).await?;
    require_named_privileges(at).await?;
    reply(table)
}

pub async fn create(at: &At) -> Reply {
    let (body, mut asset) = (at.body()?, assets::given(at)?);
    let mut table = layout::read(body)?;
    table.table_type = asset.properties.remove(TABLE_TYPE).unwrap_or_default();
    table.data_source_format = asset.properties.remove(FORMAT).unwrap_or_default();
    asset.storage_location = asset.properties.remove(LOCATION).unwrap_or_default();
    asset.columns = types::read_columns(body)?;
    asset.detail = Some(Detail::Table(table));
    reply(assets::create(at, asset).await?)
}

/// Nothing for the removal of a column that need not exist, and does not.
fn alteration(at: &At, update: &Update<'_>, before: Option<&Asset>) -> Result<Option<Alteration>> {
    let fields = update.fields;
    let name = || top_column(fields.required("fieldName")?);
    let change = match update.kind.as_str() {
        "addColumn" if fields.value("position").is_some_and(|position| position != "default") => {
            return Err(unsupported("Tarn adds a column only at the end; leave out `position`"));
        }
        "addColumn" => Alteration::AddColumn(types::read_column(name()?, fields)?),
        "deleteColumn" => {
            let name = name()?;
            let is_absent = before
                .is_some_and(|table| !table.columns.iter().any(|it| it.name.eq_ignore_ascii_case(&name)));
            if is_absent && fields.optional::<bool>("ifExists")? {
                return Ok(None);
            }
            Alteration::DropColumn(name)
        }
        "renameColumn" => Alteration::RenameColumn(ColumnRename {
            name: top_column(fields.required("oldFieldName")?)?,
            new_name: fields.text("newFieldName")?,
        }),
        "updateColumnType" => {
            Alteration::SetColumnType(types::typed_column(name()?, fields.required_value("newType")?)?)
        }
        "updateColumnComment" => Alteration::SetColumnComment(Column {
            name: name()?,
            comment: fields.optional("newComment")?,
            ..Column::default()
        }),
        "updateColumnNullability" => Alteration::SetColumnNullable(Column {
            name: name()?,
            nullable: fields.required("nullable")?,
            ..Column::default()
        }),
        "rename" if fields.value("newSchemaName").is_some_and(|schema| schema != at.part("schema")) => {
            return Err(unsupported("Tarn cannot move a table to another schema"));
        }
        _ => update.common()?,
    };
    Ok(Some(change))
}

pub async fn alter(at: &At) -> Reply {
    let (asked, before) = (updates(at)?, assets::before_change(at).await?);
    let mut alterations = Vec::new();
    for update in &asked {
        alterations.extend(alteration(at, update, before.as_ref())?);
    }
    match before {
        Some(unchanged) if alterations.is_empty() => reply(unchanged),
        _ => reply(assets::alter(at, alterations).await?),
    }
}

/// Whether the source deletes the table's files along with it.
fn owns_its_data(asset: &Asset) -> bool {
    asset.table().is_some_and(|table| table.table_type.starts_with("MANAGED"))
        || asset.properties.get("external.table.purge").is_some_and(|it| it.eq_ignore_ascii_case("true"))
}

async fn remove(at: &At) -> Result<()> {
    let (purge, before) = (at.flag("purge")?, assets::before_change(at).await?);
    if purge && before.is_some_and(|table| !owns_its_data(&table)) {
        return Err(unsupported(
            "Tarn purges only a managed table, whose drop deletes its data; drop this one instead",
        ));
    }
    assets::remove(at).await
}

pub async fn delete(at: &At) -> Reply {
    at.dropped(remove(at).await).await
}
