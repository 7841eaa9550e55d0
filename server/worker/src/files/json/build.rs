//! Turning JSON values into columns.

use std::{collections::HashMap, sync::Arc};

use deltalake::arrow::{
    array::{ArrayRef, ListArray, StringBuilder, StructArray},
    buffer::{NullBuffer, OffsetBuffer},
    datatypes::{DataType, Field, FieldRef, Fields},
};

use super::value::{Kind, Value};
use crate::{
    error::Result,
    files::types::{Notation, Scalar},
};

/// What the values at one place in the objects become.
pub enum Plan {
    Scalar(Scalar),
    List(Box<Plan>),
    Object(Members),
}

pub struct Members {
    pub plans: Vec<(String, Plan)>,
    pub indexes: HashMap<String, usize>,
}

impl Plan {
    fn data_type(&self) -> DataType {
        match self {
            Self::Scalar(scalar) => scalar.data_type(),
            Self::List(items) => DataType::List(items.as_item()),
            Self::Object(members) => DataType::Struct(members.fields()),
        }
    }

    fn as_item(&self) -> FieldRef {
        Arc::new(Field::new("element", self.data_type(), true))
    }

    /// How many cells one value takes, leaving out the items of lists.
    fn width(&self) -> usize {
        match self {
            Self::Object(members) => 1 + members.width(),
            Self::Scalar(_) | Self::List(_) => 1,
        }
    }

    /// How many cells the items of a value's lists take. Each has every field that any has.
    fn cells_in_lists(&self, value: &Value<'_>) -> usize {
        match (self, &value.kind) {
            (Self::List(plan), Kind::List(items)) if !items.is_empty() => {
                items.len() * plan.width() + items.iter().map(|item| plan.cells_in_lists(item)).sum::<usize>()
            }
            (Self::Object(members), _) => members.cells_in_lists(value),
            _ => 0,
        }
    }

    fn build(&self, values: &[Option<&Value<'_>>], notation: &Notation) -> Result<ArrayRef> {
        let nulls = || Some(NullBuffer::from(values.iter().map(Option::is_some).collect::<Vec<bool>>()));
        match self {
            Self::Scalar(scalar) => {
                let mut texts = StringBuilder::with_capacity(values.len(), 0);
                for value in values {
                    texts.append_option(value.map(text_of));
                }
                scalar.convert(texts.finish(), notation)
            }
            Self::List(plan) => {
                let lists: Vec<&[Value<'_>]> = values.iter().map(|value| items_of(*value)).collect();
                let items: Vec<_> = lists.iter().copied().flatten().map(unless_null).collect();
                let offsets = OffsetBuffer::<i32>::from_lengths(lists.iter().map(|list| list.len()));
                Ok(Arc::new(ListArray::try_new(
                    plan.as_item(),
                    offsets,
                    plan.build(&items, notation)?,
                    nulls(),
                )?))
            }
            Self::Object(members) => Ok(Arc::new(StructArray::try_new(
                members.fields(),
                members.build(values, notation)?,
                nulls(),
            )?)),
        }
    }
}

impl Members {
    pub fn fields(&self) -> Fields {
        self.plans.iter().map(|(key, plan)| Field::new(key, plan.data_type(), true)).collect()
    }

    pub fn width(&self) -> usize {
        self.plans.iter().map(|(_, plan)| plan.width()).sum()
    }

    /// `place` is where the key stands in its object, which is usually where it stands here.
    fn index_of(&self, key: &str, place: usize) -> Option<usize> {
        let in_place = self.plans.get(place).is_some_and(|(known, _)| known == key);
        in_place.then_some(place).or_else(|| self.indexes.get(key).copied())
    }

    pub fn cells_in_lists(&self, object: &Value<'_>) -> usize {
        let Kind::Object(members) = &object.kind else { return 0 };
        let cells = members.iter().enumerate().filter_map(|(place, (key, value))| {
            Some(self.plans[self.index_of(key, place)?].1.cells_in_lists(value))
        });
        cells.sum()
    }

    /// A column for each member.
    pub fn build(&self, objects: &[Option<&Value<'_>>], notation: &Notation) -> Result<Vec<ArrayRef>> {
        let mut columns = vec![vec![None; objects.len()]; self.plans.len()];
        for (row, object) in objects.iter().enumerate() {
            let Some(Value { kind: Kind::Object(members), .. }) = *object else { continue };
            for (place, (key, value)) in members.iter().enumerate() {
                if let Some(index) = self.index_of(key, place) {
                    columns[index][row] = unless_null(value);
                }
            }
        }
        self.plans.iter().zip(&columns).map(|((_, plan), values)| plan.build(values, notation)).collect()
    }
}

fn unless_null<'v, 'a>(value: &'v Value<'a>) -> Option<&'v Value<'a>> {
    (!matches!(value.kind, Kind::Null)).then_some(value)
}

fn text_of<'v>(value: &'v Value<'_>) -> &'v str {
    match &value.kind {
        Kind::Text(text) => text,
        _ => value.raw,
    }
}

fn items_of<'v, 'a>(value: Option<&'v Value<'a>>) -> &'v [Value<'a>] {
    match value {
        Some(Value { kind: Kind::List(items), .. }) => items,
        _ => &[],
    }
}
