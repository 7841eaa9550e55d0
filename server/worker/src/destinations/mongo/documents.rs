//! Rows as BSON.

use deltalake::arrow::{
    array::{Array, ArrayRef, AsArray, RecordBatch},
    compute::cast,
    datatypes::{DataType, Date32Type, Fields, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use mongodb::bson::{Binary, Bson, DateTime, Decimal128, Document, spec::BinarySubtype};

use crate::error::{Error, Result};

const MILLISECONDS_A_DAY: i64 = 86_400_000;

pub fn documents(batch: &RecordBatch) -> Result<Vec<Document>> {
    documents_of(batch.schema_ref().fields(), batch.columns(), batch.num_rows())
}

fn documents_of(fields: &Fields, columns: &[ArrayRef], count: usize) -> Result<Vec<Document>> {
    let mut documents = vec![Document::new(); count];
    for (field, column) in fields.iter().zip(columns) {
        let name = field.name();
        let values =
            values_of(column).map_err(|error| Error::new(error.kind, format!("column {name}: {error}")))?;
        for (document, value) in documents.iter_mut().zip(values) {
            document.insert(name.as_str(), value);
        }
    }
    Ok(documents)
}

fn each<T>(values: impl IntoIterator<Item = Option<T>>, convert: impl Fn(T) -> Bson) -> Vec<Bson> {
    values.into_iter().map(|value| value.map_or(Bson::Null, &convert)).collect()
}

fn moment(milliseconds: i64) -> Bson {
    Bson::DateTime(DateTime::from_millis(milliseconds))
}

fn decimal(text: Option<&str>) -> Result<Bson> {
    let Some(text) = text else { return Ok(Bson::Null) };
    let parsed = text.parse::<Decimal128>();
    parsed
        .map(Bson::Decimal128)
        .map_err(|_| Error::invalid(format!("{text} has more than MongoDB's 34 digits")))
}

fn object(keys: &ArrayRef, values: &ArrayRef) -> Result<Bson> {
    let keys = cast(keys, &DataType::Utf8)?;
    let keys = keys.as_string::<i32>().iter().map(|key| key.unwrap_or_default().to_owned());
    Ok(Bson::Document(keys.zip(values_of(values)?).collect()))
}

fn values_of(column: &ArrayRef) -> Result<Vec<Bson>> {
    Ok(match column.data_type() {
        DataType::Boolean => each(column.as_boolean(), Bson::Boolean),
        DataType::Int8 | DataType::Int16 | DataType::Int32 => {
            each(cast(column, &DataType::Int32)?.as_primitive::<Int32Type>(), Bson::Int32)
        }
        DataType::Int64 => each(column.as_primitive::<Int64Type>(), Bson::Int64),
        DataType::Float32 | DataType::Float64 => {
            each(cast(column, &DataType::Float64)?.as_primitive::<Float64Type>(), Bson::Double)
        }
        DataType::Decimal128(..) => {
            cast(column, &DataType::Utf8)?.as_string::<i32>().iter().map(decimal).collect::<Result<_>>()?
        }
        DataType::Utf8 => each(column.as_string::<i32>(), |text| Bson::String(text.to_owned())),
        DataType::Binary => each(column.as_binary::<i32>(), |bytes| {
            Bson::Binary(Binary { subtype: BinarySubtype::Generic, bytes: bytes.to_vec() })
        }),
        DataType::Date32 => {
            each(column.as_primitive::<Date32Type>(), |days| moment(i64::from(days) * MILLISECONDS_A_DAY))
        }
        DataType::Timestamp(..) => {
            each(column.as_primitive::<TimestampMicrosecondType>(), |micros| moment(micros.div_euclid(1000)))
        }
        DataType::Struct(fields) => {
            let documents = documents_of(fields, column.as_struct().columns(), column.len())?;
            each(
                documents.into_iter().enumerate().map(|(row, it)| column.is_valid(row).then_some(it)),
                Bson::Document,
            )
        }
        DataType::List(_) => {
            let lists = column.as_list::<i32>().iter();
            let lists =
                lists.map(|list| list.map_or(Ok(Bson::Null), |items| values_of(&items).map(Bson::Array)));
            lists.collect::<Result<_>>()?
        }
        DataType::Map(..) => {
            let maps = column.as_map().iter();
            let maps =
                maps.map(|map| map.map_or(Ok(Bson::Null), |pairs| object(pairs.column(0), pairs.column(1))));
            maps.collect::<Result<_>>()?
        }
        other => return Err(Error::internal(format!("{other} is not among a table's types"))),
    })
}
