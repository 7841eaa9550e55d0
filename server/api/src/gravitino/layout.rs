//! A table's partitioning, distribution, sort order and indexes.

use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{PartitionField, Table};

use super::{fields::Fields, refusal::unsupported};

/// Gravitino names a column by its path, which is longer for a field of a struct.
pub fn top_column(path: Vec<String>) -> Result<String> {
    match <[String; 1]>::try_from(path) {
        Ok([name]) => Ok(name),
        Err(path) => Err(unsupported(format!(
            "Tarn takes only a top-level column here, not `{:.200}`",
            path.join(".")
        ))),
    }
}

fn top_columns(fields: Fields<'_>) -> Result<Vec<String>> {
    fields.required::<Vec<Vec<String>>>("fieldNames")?.into_iter().map(top_column).collect()
}

fn reference(column: &str) -> Value {
    json!({"type": "field", "fieldName": [column]})
}

/// The N of `bucket[N]` or `truncate[N]`.
fn width(transform: &str, name: &str) -> Option<u32> {
    transform.strip_prefix(name)?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}

fn show_partition_field(field: &PartitionField) -> Value {
    let (column, transform) = (field.column.as_str(), field.transform.as_str());
    if let Some(count) = width(transform, "bucket") {
        return json!({"strategy": "bucket", "numBuckets": count, "fieldNames": [[column]]});
    }
    if let Some(width) = width(transform, "truncate") {
        return json!({"strategy": "truncate", "width": width, "fieldName": [column]});
    }
    match transform {
        "" => json!({"strategy": "identity", "fieldName": [column]}),
        "year" | "month" | "day" | "hour" => json!({"strategy": transform, "fieldName": [column]}),
        "range" => json!({"strategy": transform, "fieldName": [column], "assignments": []}),
        "list" => json!({"strategy": transform, "fieldNames": [[column]], "assignments": []}),
        _ => json!({"strategy": "function", "funcName": transform, "funcArgs": [reference(column)]}),
    }
}

/// Adds its four fields to a table's JSON.
pub fn show(table: &Table, shown: &mut Value) {
    shown["partitioning"] = table.partitioning.iter().map(show_partition_field).collect();
    shown["sortOrders"] = json!([]);
    shown["distribution"] = match table.hive.as_ref().filter(|hive| hive.bucket_count > 0) {
        Some(hive) => {
            let columns: Value = hive.bucket_columns.iter().map(|column| reference(column)).collect();
            json!({"strategy": "hash", "number": hive.bucket_count, "funcArgs": columns})
        }
        None => json!({"strategy": "none", "number": 0, "funcArgs": []}),
    };
    let key: Vec<[&str; 1]> = table.primary_key.iter().map(|column| [column.as_str()]).collect();
    shown["indexes"] = if key.is_empty() {
        json!([])
    } else {
        json!([{"indexType": "PRIMARY_KEY", "name": "PRIMARY", "fieldNames": key}])
    };
}

fn read_partitioning(fields: Fields<'_>) -> Result<Vec<PartitionField>> {
    if !fields.objects("assignments")?.is_empty() {
        return Err(unsupported("Tarn cannot create partitions; leave out `assignments`"));
    }
    let one = || -> Result<Vec<String>> { Ok(vec![top_column(fields.required("fieldName")?)?]) };
    let strategy = fields.word("strategy")?;
    let (transform, columns) = match strategy.as_str() {
        "identity" => (String::new(), one()?),
        "year" | "month" | "day" | "hour" | "range" => (strategy.clone(), one()?),
        "truncate" => (format!("truncate[{}]", fields.required::<u32>("width")?), one()?),
        "list" => (strategy.clone(), top_columns(fields)?),
        "bucket" => (format!("bucket[{}]", fields.required::<u32>("numBuckets")?), top_columns(fields)?),
        "function" => {
            let arguments = fields.some_objects("funcArgs")?.into_iter();
            let columns = arguments.map(|argument| top_column(argument.required("fieldName")?));
            (fields.word("funcName")?, columns.collect::<Result<Vec<_>>>()?)
        }
        other => return Err(unsupported(format!("Tarn has no partitioning strategy `{other:.100}`"))),
    };
    if strategy == "bucket" && columns.len() != 1 {
        return Err(unsupported("Tarn makes buckets of one column only"));
    }
    let field = |column| PartitionField { column, transform: transform.clone(), name: String::new() };
    Ok(columns.into_iter().map(field).collect())
}

/// What Tarn would not create is refused, never dropped.
pub fn read(body: Fields<'_>) -> Result<Table> {
    if !body.objects("sortOrders")?.is_empty() {
        return Err(unsupported("Tarn cannot give a table a sort order"));
    }
    if let Some(distribution) = body.object("distribution")?
        && !distribution.optional::<String>("strategy")?.eq_ignore_ascii_case("none")
        && (distribution.optional::<i64>("number")? != 0 || !distribution.objects("funcArgs")?.is_empty())
    {
        return Err(unsupported("Tarn cannot give a table a distribution"));
    }
    let mut table = Table::default();
    for partitioning in body.objects("partitioning")? {
        table.partitioning.extend(read_partitioning(partitioning)?);
    }
    for index in body.objects("indexes")? {
        if index.word("indexType")? != "primary_key" || !table.primary_key.is_empty() {
            return Err(unsupported("of indexes, Tarn creates only one primary key"));
        }
        table.primary_key = top_columns(index)?;
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use tarn_core::Code;

    use super::*;

    #[test]
    fn a_layout_is_shown_as_it_was_given() {
        let given = json!({
            "partitioning": [
                {"strategy": "identity", "fieldName": ["region"]},
                {"strategy": "day", "fieldName": ["at"]},
                {"strategy": "bucket", "numBuckets": 16, "fieldNames": [["id"]]},
                {"strategy": "truncate", "width": 3, "fieldName": ["code"]},
                {"strategy": "range", "fieldName": ["at"], "assignments": []},
                {"strategy": "list", "fieldNames": [["region"]], "assignments": []},
                {"strategy": "function", "funcName": "hash", "funcArgs": [reference("id")]},
            ],
            "sortOrders": [],
            "distribution": {"strategy": "none", "number": 0, "funcArgs": []},
            "indexes": [{"indexType": "PRIMARY_KEY", "name": "PRIMARY", "fieldNames": [["id"], ["at"]]}],
        });
        let (table, mut shown) = (read(Fields::of("it", &given).unwrap()).unwrap(), json!({}));
        assert_eq!(table.partitioning[2].transform, "bucket[16]");
        show(&table, &mut shown);
        assert_eq!(shown, given);
    }

    #[test]
    fn what_would_be_lost_is_refused() {
        for given in [
            json!({"sortOrders": [{"sortTerm": reference("id")}]}),
            json!({"distribution": {"strategy": "hash", "number": 4, "funcArgs": [reference("id")]}}),
            json!({"indexes": [{"indexType": "unique_key", "fieldNames": [["id"]]}]}),
            json!({"partitioning": [{"strategy": "identity", "fieldName": ["address", "city"]}]}),
            json!({"partitioning": [{"strategy": "bucket", "numBuckets": 2, "fieldNames": [["a"], ["b"]]}]}),
            json!({"partitioning": [{"strategy": "range", "fieldName": ["at"], "assignments": [{}]}]}),
        ] {
            assert_eq!(
                read(Fields::of("it", &given).unwrap()).unwrap_err().code,
                Code::Unimplemented,
                "{given}"
            );
        }
    }
}
