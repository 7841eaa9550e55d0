//! Matching names in any case. DataFusion compares them exactly, so each name gets one spelling for the
//! query, in its text and in its tables: the first table's that has it, or else the first in the text.

use std::collections::{HashMap, HashSet};

use deltalake::{
    arrow::datatypes::{DataType, Schema},
    datafusion::{
        dataframe::DataFrame,
        logical_expr::Expr,
        sql::sqlparser::{
            ast::Ident,
            tokenizer::{Location, Token, TokenWithSpan},
        },
    },
};

use crate::error::Result;

#[derive(Default)]
pub struct Spelling {
    /// By the name in lower case.
    chosen: HashMap<String, String>,
    /// Names in lower case for which case is all that tells two things apart.
    exact: HashSet<String>,
    /// What the text had where a word was changed.
    typed: HashMap<Location, String>,
}

impl Spelling {
    pub fn of<'a>(tables: impl Iterator<Item = &'a Schema> + Clone) -> Self {
        let mut spelling = Self::default();
        // A column can be renamed for nothing and a struct's field cannot, so the fields come first.
        for column in tables.clone().flat_map(|table| table.fields().iter()) {
            spelling.learn_fields(column.data_type());
        }
        for table in tables {
            let mut seen = HashSet::new();
            for column in table.fields() {
                let folded = column.name().to_lowercase();
                if !seen.insert(folded.clone()) {
                    spelling.exact.insert(folded.clone());
                }
                spelling.chosen.entry(folded).or_insert_with(|| column.name().clone());
            }
        }
        spelling
    }

    fn learn_fields(&mut self, data_type: &DataType) {
        match data_type {
            DataType::Struct(fields) => {
                for field in fields {
                    let folded = field.name().to_lowercase();
                    let chosen = self.chosen.entry(folded.clone()).or_insert_with(|| field.name().clone());
                    if chosen.as_str() != field.name() {
                        self.exact.insert(folded);
                    }
                    self.learn_fields(field.data_type());
                }
            }
            DataType::List(inner)
            | DataType::LargeList(inner)
            | DataType::FixedSizeList(inner, _)
            | DataType::Map(inner, _) => self.learn_fields(inner.data_type()),
            _ => {}
        }
    }

    pub fn is_exact(&self, folded: &str) -> bool {
        self.exact.contains(folded)
    }

    /// What the query calls a table's column.
    pub fn of_column(&self, name: &str) -> String {
        let folded = name.to_lowercase();
        self.chosen.get(&folded).filter(|_| !self.is_exact(&folded)).map_or(name, String::as_str).to_owned()
    }

    /// Keywords and functions are respelled with the rest, and match in any case anyway.
    pub fn respell(&mut self, tokens: &mut [TokenWithSpan]) {
        for TokenWithSpan { token, span } in tokens {
            let Token::Word(word) = token else { continue };
            let folded = word.value.to_lowercase();
            if self.is_exact(&folded) {
                continue;
            }
            let chosen = self.chosen.entry(folded).or_insert_with(|| word.value.clone());
            if *chosen != word.value {
                self.typed.insert(span.start, std::mem::replace(&mut word.value, chosen.clone()));
            }
        }
    }

    pub fn as_typed(&self, name: &Ident) -> String {
        self.typed.get(&name.span.start).unwrap_or(&name.value).clone()
    }
}

/// Takes one name for each column.
pub fn renamed(frame: DataFrame, names: Vec<String>) -> Result<DataFrame> {
    let columns = frame.schema().columns();
    if columns.iter().map(|column| &column.name).eq(&names) {
        return Ok(frame);
    }
    let aliased = columns.into_iter().zip(names).map(|(column, name)| Expr::Column(column).alias(name));
    Ok(frame.select(aliased.collect::<Vec<_>>())?)
}
