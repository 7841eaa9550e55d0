//! Which columns and types a table has after a write. Names match in any case.

use std::{collections::HashSet, sync::Arc};

use deltalake::arrow::datatypes::{DataType, Field, FieldRef, Fields};

use crate::{
    columns::{MOST_DIGITS, key_and_value, list_of, map_of, spell, timestamp},
    error::{Error, Result},
};

pub fn position(fields: &Fields, name: &str) -> Option<usize> {
    fields.find(name).map(|(index, _)| index).or_else(|| {
        let name = name.to_lowercase();
        fields.iter().position(|field| field.name().to_lowercase() == name)
    })
}

/// The columns of a table that holds these rows and no others.
pub fn storable(fields: &Fields) -> Result<Fields> {
    if fields.is_empty() {
        return Err(Error::invalid("a table, or a struct in it, needs at least one column"));
    }
    let mut names = HashSet::new();
    let mut stored = Vec::new();
    for field in fields {
        let name = field.name();
        if name.is_empty() {
            return Err(Error::invalid(format!("column {} has no name", stored.len() + 1)));
        }
        if !names.insert(name.to_lowercase()) {
            return Err(Error::invalid(format!(
                "two columns are named {name}, in this or another case; give one of them another name"
            )));
        }
        let data_type = storable_type(field.data_type())
            .map_err(|error| Error::invalid(format!("column {name}: {error}")))?;
        stored.push(Field::new(name, data_type, true));
    }
    Ok(stored.into())
}

fn storable_type(data_type: &DataType) -> Result<DataType> {
    use DataType::*;
    let lacking = || Error::invalid(format!("Delta has no type for {}", spell(data_type)));
    Ok(match data_type {
        Boolean | Int8 | Int16 | Int32 | Int64 | Float32 | Float64 => data_type.clone(),
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        Decimal32(digits, scale)
        | Decimal64(digits, scale)
        | Decimal128(digits, scale)
        | Decimal256(digits, scale) => decimal(i16::from(*digits) - i16::from(*scale), i16::from(*scale)),
        Null | Utf8 | LargeUtf8 | Utf8View | Time32(_) | Time64(_) | Duration(_) | Interval(_) => Utf8,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Binary,
        Date32 | Date64 => Date32,
        Timestamp(_, zone) => timestamp(zone.is_some()),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            list_of(storable_type(item.data_type())?)
        }
        Struct(fields) => Struct(storable(fields)?),
        Map(entries, _) => {
            let (key, value) = key_and_value(entries).ok_or_else(lacking)?;
            map_of(storable_type(key.data_type())?, storable_type(value.data_type())?)
        }
        Dictionary(_, values) => storable_type(values)?,
        RunEndEncoded(_, values) => storable_type(values.data_type())?,
        Union(..) => return Err(lacking()),
    })
}

/// As near as Delta comes to this many digits before and after the point.
fn decimal(whole: i16, scale: i16) -> DataType {
    let most = i16::from(MOST_DIGITS);
    let scale = scale.clamp(0, most);
    DataType::Decimal128((whole.max(0) + scale).clamp(1, most) as u8, scale as i8)
}

/// Chooses between two types that hold no others.
type Choose = fn(&DataType, &DataType) -> DataType;

/// The table's columns, and after them those that are new, also inside structs.
pub fn extended(table: &Fields, given: &Fields) -> Fields {
    combine_fields(table, given, |kept, _| kept.clone())
}

/// The same columns with one of them made to hold what is given for it, if that changes anything.
pub fn widened(table: &Fields, given: &Fields, column: &str) -> Option<Fields> {
    let given = Fields::from(vec![given[position(given, column)?].clone()]);
    Some(combine_fields(table, &given, wider)).filter(|fields| fields != table)
}

fn retyped(field: &Field, data_type: DataType) -> FieldRef {
    Arc::new(field.clone().with_data_type(data_type))
}

fn combine_fields(table: &Fields, given: &Fields, choose: Choose) -> Fields {
    let mut fields: Vec<FieldRef> = table.iter().cloned().collect();
    for field in given {
        match position(table, field.name()) {
            Some(index) => {
                let kept = &table[index];
                fields[index] = retyped(kept, combine(kept.data_type(), field.data_type(), choose));
            }
            None => fields.push(field.clone()),
        }
    }
    fields.into()
}

fn combine(kept: &DataType, given: &DataType, choose: Choose) -> DataType {
    let part =
        |kept: &Field, given: &Field| retyped(kept, combine(kept.data_type(), given.data_type(), choose));
    match (kept, given) {
        (DataType::Struct(kept), DataType::Struct(given)) => {
            DataType::Struct(combine_fields(kept, given, choose))
        }
        (DataType::List(kept), DataType::List(given)) => DataType::List(part(kept, given)),
        (DataType::Map(kept, is_sorted), DataType::Map(given, _)) => {
            DataType::Map(part(kept, given), *is_sorted)
        }
        _ => choose(kept, given),
    }
}

/// The digits before and after the point of a number that is exact.
fn digits(data_type: &DataType) -> Option<(i16, i16)> {
    Some(match data_type {
        DataType::Int8 => (3, 0),
        DataType::Int16 => (5, 0),
        DataType::Int32 => (10, 0),
        DataType::Int64 => (19, 0),
        DataType::Decimal128(all, scale) => (i16::from(*all) - i16::from(*scale), i16::from(*scale)),
        _ => return None,
    })
}

fn wider(kept: &DataType, given: &DataType) -> DataType {
    match (digits(kept), digits(given)) {
        (Some(old), Some(new)) if old.0 >= new.0 && old.1 >= new.1 => kept.clone(),
        (Some(_), Some(_)) if kept.is_integer() && given.is_integer() => given.clone(),
        (Some(old), Some(new)) => decimal(old.0.max(new.0), old.1.max(new.1)),
        // A decimal never turns into a float: it was chosen for being exact.
        _ if kept.is_integer() && given.is_floating() => DataType::Float64,
        _ if kept.is_floating() && given.is_numeric() && kept != given => DataType::Float64,
        _ if matches!((kept, given), (DataType::Date32, DataType::Timestamp(..))) => given.clone(),
        _ => kept.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::columns::parse_type;

    fn fields(text: &str) -> Fields {
        let DataType::Struct(fields) = parse_type(&format!("struct<{text}>")).unwrap() else {
            unreachable!()
        };
        fields
    }

    #[test]
    fn new_columns_come_last_and_old_ones_keep_their_spelling_and_type() {
        let (table, given) =
            (fields("Id:int,at:struct<x:int>"), fields("note:string,id:bigint,at:struct<y:date>"));
        assert_eq!(extended(&table, &given), fields("Id:int,at:struct<x:int,y:date>,note:string"));
    }

    #[test]
    fn a_column_only_ever_grows() {
        for (kept, given, expected) in [
            ("int", "bigint", Some("bigint")),
            ("bigint", "double", Some("double")),
            ("float", "double", Some("double")),
            ("int", "decimal(4,2)", Some("decimal(12,2)")),
            ("date", "timestamp", Some("timestamp")),
            ("array<int>", "array<bigint>", Some("array<bigint>")),
            ("bigint", "int", None),
            ("bigint", "string", None),
            ("double", "bigint", None),
            ("decimal(10,2)", "double", None),
        ] {
            let column = |data_type: &str| fields(&format!("a:{data_type}"));
            assert_eq!(widened(&column(kept), &column(given), "A"), expected.map(column), "{kept}, {given}");
        }
    }

    #[test]
    fn names_that_differ_only_in_case_are_refused() {
        assert!(storable(&fields("id:int,ID:int")).unwrap_err().message.contains("two columns are named ID"));
    }
}
