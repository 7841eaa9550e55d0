//! Reads functions, procedures and aggregates. All that share a name are one asset.

use tarn_connector::Result;
use tarn_proto::{Asset, AssetKind, Detail, Function, FunctionParameter};

use crate::{
    pool::{Record, Transaction},
    wanted::Wanted,
};

const FUNCTIONS: &str = include_str!("queries/functions.sql");

pub async fn read(transaction: &Transaction, schema_id: &str, wanted: Wanted<'_>) -> Result<Vec<Asset>> {
    let records = wanted.fetch(transaction, FUNCTIONS, schema_id).await?;
    let mut assets: Vec<Asset> = Vec::new();
    for record in &records {
        let (name, function) = (record.text("name")?, signature(record)?);
        match assets.last_mut() {
            Some(Asset { short_name, detail: Some(Detail::Function(first)), .. }) if *short_name == name => {
                first.overloads.push(function);
            }
            _ => assets.push(Asset {
                native_id: record.text("id")?,
                owner: record.text("owner")?,
                comment: record.text("comment")?,
                detail: Some(Detail::Function(function)),
                ..Asset::new(AssetKind::Function, name)
            }),
        }
    }
    Ok(assets)
}

fn signature(record: &Record) -> Result<Function> {
    let (names, modes) = (record.texts("argument_names")?, record.texts("argument_modes")?);
    let mut parameters = Vec::new();
    for (position, data_type) in record.texts("argument_types")?.into_iter().enumerate() {
        // OUT and TABLE arguments are part of the result.
        if !matches!(modes.get(position).map(String::as_str), Some("o" | "t")) {
            let name = names.get(position).cloned().unwrap_or_default();
            parameters.push(FunctionParameter { name, data_type, ..FunctionParameter::default() });
        }
    }
    let language = record.text("language")?;
    let routine_body = if language == "sql" { "SQL" } else { "EXTERNAL" };
    Ok(Function {
        parameters,
        return_type: record.text("result")?,
        routine_body: routine_body.into(),
        language,
        definition: record.text("definition")?,
        deterministic: Some(record.get::<bool>("is_immutable")?),
        ..Function::default()
    })
}
