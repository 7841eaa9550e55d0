//! Reads stored functions. Procedures have a namespace of their own, and are left out.

use tarn_connector::{Error, Page, PageRequest, Result};
use tarn_proto::{Asset, AssetKind, Detail, Function, FunctionParameter};

use crate::{
    pool::{Row, Session},
    quote, schemas,
};

fn functions_of(schema: &str) -> String {
    format!(
        "information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION' AND {}",
        quote::is_exactly("ROUTINE_SCHEMA", schema)
    )
}

pub async fn list(session: &mut Session<'_>, schema: &str, page: &PageRequest) -> Result<Page<Asset>> {
    let names = schemas::page_of_names(session, "ROUTINE_NAME", &functions_of(schema), page).await?;
    Ok(Page { items: describe(session, schema, &names.items).await?, next: names.next })
}

/// Every server ignores the case of a function's name.
pub async fn get(session: &mut Session<'_>, schema: &str, name: &str) -> Result<Asset> {
    let what = format!("function {schema}.{name}");
    if !schemas::is_possible_name(name) {
        return Err(Error::not_found(format!("{what} does not exist")));
    }
    let found = describe(session, schema, &[name.to_owned()]).await?.pop();
    match found {
        Some(asset) => Ok(asset),
        None => Err(session
            .explain_absence(&format!("SHOW CREATE FUNCTION {}", quote::qualified(schema, name)), &what)
            .await),
    }
}

async fn describe(session: &mut Session<'_>, schema: &str, names: &[String]) -> Result<Vec<Asset>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT ROUTINE_NAME, ROUTINE_COMMENT, DEFINER, DTD_IDENTIFIER, ROUTINE_BODY, EXTERNAL_LANGUAGE, \
         ROUTINE_DEFINITION, IS_DETERMINISTIC, SQL_DATA_ACCESS FROM {} AND {} ORDER BY CAST(ROUTINE_NAME AS BINARY)",
        functions_of(schema),
        quote::is_among("ROUTINE_NAME", names),
    );
    let functions = session.rows(&sql).await?;
    // Position 0 is the return value.
    let sql = format!(
        "SELECT SPECIFIC_NAME, PARAMETER_NAME, DTD_IDENTIFIER FROM information_schema.PARAMETERS \
         WHERE ROUTINE_TYPE = 'FUNCTION' AND ORDINAL_POSITION > 0 AND {} AND {} ORDER BY ORDINAL_POSITION",
        quote::is_exactly("SPECIFIC_SCHEMA", schema),
        quote::is_among("SPECIFIC_NAME", names),
    );
    let parameters = session.rows(&sql).await?;
    Ok(functions.iter().map(|row| asset(row, &parameters)).collect())
}

fn asset(row: &Row, parameters: &[Row]) -> Asset {
    let own = parameters.iter().filter(|parameter| parameter.bytes(0) == row.bytes(0));
    let function = Function {
        parameters: own
            .map(|it| FunctionParameter { name: it.text(1), data_type: it.text(2), comment: String::new() })
            .collect(),
        return_type: row.text(3),
        routine_body: row.text(4),
        language: row.optional(5).unwrap_or_else(|| "SQL".into()),
        definition: row.text(6),
        deterministic: Some(row.text(7) == "YES"),
        sql_data_access: row.text(8),
        overloads: Vec::new(),
    };
    let mut asset =
        Asset { comment: row.text(1), owner: row.text(2), ..Asset::new(AssetKind::Function, row.text(0)) };
    if function.definition.is_empty() {
        asset.warnings.push("its body is hidden from this user".into());
    }
    Asset { detail: Some(Detail::Function(function)), ..asset }
}
