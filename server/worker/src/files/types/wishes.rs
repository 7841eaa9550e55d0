//! The types that columns are to have, as `--type` or the table says. A field within a column is
//! named `address.city`, and a list's items `tags[]`.

use std::collections::{BTreeMap, HashMap, HashSet};

use deltalake::arrow::datatypes::DataType;
use tarn_proto::Column;

use super::Scalar;
use crate::{
    columns,
    error::{Error, Result},
    files::shown,
    taps::squeezed,
};

const MOST_LISTED: usize = 20;

#[derive(Clone, Copy)]
pub struct Wish {
    pub scalar: Scalar,
    /// A person asked for it, and it is not merely the table's.
    pub is_declared: bool,
}

#[derive(Default)]
pub struct Wishes {
    /// By name in lower case.
    by_column: HashMap<String, Wish>,
    declared: Vec<String>,
    /// Those of the table that is being replaced, also by name in lower case.
    former: HashMap<String, Wish>,
    /// A pipeline's fields, by name without case or separators.
    by_field: HashMap<String, Wish>,
    pub(super) is_for_pipeline: bool,
}

impl Wishes {
    pub fn new(
        declared: &BTreeMap<String, String>,
        expected: &[Column],
        replaced: &[Column],
    ) -> Result<Self> {
        let mut wishes = Self::default();
        for column in replaced {
            wishes.add_expected(&column.name, &columns::arrow_type(column)?);
        }
        wishes.former = std::mem::take(&mut wishes.by_column);
        for column in expected {
            wishes.add_expected(&column.name, &columns::arrow_type(column)?);
        }
        for (column, word) in declared {
            let scalar = columns::parse_type(word).ok().as_ref().and_then(Scalar::of).ok_or_else(|| {
                Error::invalid(format!(
                    "--type cannot make column {} a {}; give string, boolean, tinyint, smallint, int, bigint, \
                     float, double, decimal(P,S), date, timestamp or timestamp_ntz",
                    shown(column),
                    shown(word)
                ))
            })?;
            wishes.by_column.insert(column.to_lowercase(), Wish { scalar, is_declared: true });
            wishes.declared.push(column.clone());
        }
        Ok(wishes)
    }

    pub fn add_pipeline(&mut self, fields: &[Column]) -> Result<()> {
        self.is_for_pipeline = true;
        for field in fields {
            if let Some(scalar) = Scalar::of(&columns::arrow_type(field)?) {
                let wish = Wish { scalar, is_declared: false };
                self.by_column.entry(field.name.to_lowercase()).or_insert(wish);
                self.by_field.insert(squeezed(&field.name), wish);
            }
        }
        Ok(())
    }

    fn add_expected(&mut self, path: &str, data_type: &DataType) {
        match data_type {
            DataType::List(item) => self.add_expected(&format!("{path}[]"), item.data_type()),
            DataType::Struct(fields) => {
                for field in fields {
                    self.add_expected(&format!("{path}.{}", field.name()), field.data_type());
                }
            }
            _ => {
                if let Some(scalar) = Scalar::of(data_type) {
                    self.by_column.insert(path.to_lowercase(), Wish { scalar, is_declared: false });
                }
            }
        }
    }

    pub(super) fn for_column(&self, column: &str) -> Option<Wish> {
        self.by_column.get(&column.to_lowercase()).or_else(|| self.by_field.get(&squeezed(column))).copied()
    }

    pub(super) fn former_type(&self, column: &str) -> Option<Scalar> {
        self.former.get(&column.to_lowercase()).map(|wish| wish.scalar)
    }

    /// Refuses a `--type` for a column that the file does not have.
    pub fn check_names(&self, columns: &[String]) -> Result<()> {
        let known: HashSet<String> = columns.iter().map(|column| column.to_lowercase()).collect();
        let Some(stray) = self.declared.iter().find(|column| !known.contains(&column.to_lowercase())) else {
            return Ok(());
        };
        let listed: Vec<String> = columns.iter().take(MOST_LISTED).map(|column| shown(column)).collect();
        Err(Error::invalid(format!(
            "--type names {}, which is not among {}",
            shown(stray),
            listed.join(", ")
        )))
    }
}
