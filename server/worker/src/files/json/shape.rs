//! Finding the columns of JSON objects, and the fields within them.

use std::{borrow::Cow, collections::HashMap};

use super::{
    build::{Members, Plan},
    value::{Kind, Value},
};
use crate::{
    error::{Error, Result},
    files::{
        MOST_COLUMNS, shown,
        types::{Notation, Scalar, Spelling, Survey, Wishes, type_flag},
    },
};

/// What is nested more deeply is kept as JSON text.
const DEEPEST: usize = 16;
const LONGEST_PATH: usize = 1024;

/// What holds for the whole file.
pub struct Reading<'a> {
    pub notation: &'a Notation,
    pub wishes: &'a Wishes,
    pub line: u64,
    /// Of every column, and every field and list within one.
    pub paths: Vec<String>,
}

/// All that has been seen at one place in the objects.
struct Shape {
    scalars: Survey,
    has_scalars: bool,
    items: Option<Box<Shape>>,
    object: Option<ObjectShape>,
}

#[derive(Default)]
pub struct ObjectShape {
    /// In the order in which they were first seen, each with the last object that had it.
    members: Vec<(String, Shape, u64)>,
    indexes: HashMap<String, usize>,
    object_count: u64,
}

impl Shape {
    fn new(path: String, reading: &mut Reading<'_>) -> Result<Self> {
        if reading.paths.len() == MOST_COLUMNS {
            let parent = path.rsplit_once('.').map_or("COLUMN", |(parent, _)| parent);
            return Err(Error::invalid(format!(
                "line {} brings the keys to more than {MOST_COLUMNS}; {} keeps an object as JSON text",
                reading.line,
                type_flag(parent, "string")
            )));
        }
        reading.paths.push(path.clone());
        Ok(Self { scalars: Survey::new(path, reading.wishes), has_scalars: false, items: None, object: None })
    }

    fn observe(&mut self, value: &Value<'_>, depth: usize, reading: &mut Reading<'_>) -> Result<()> {
        let may_nest = depth < DEEPEST && self.scalars.wished_type().is_none();
        let (text, spelling) = match &value.kind {
            Kind::Null => return Ok(()),
            Kind::Literal => (value.raw, Spelling::Bare),
            Kind::Text(text) => (&**text, Spelling::Quoted),
            Kind::List(values) if may_nest => {
                let mut items = match self.items.take() {
                    Some(items) => items,
                    None => Box::new(Self::new(format!("{}[]", self.scalars.column), reading)?),
                };
                values.iter().try_for_each(|value| items.observe(value, depth + 1, reading))?;
                self.items = Some(items);
                return Ok(());
            }
            Kind::Object(members) if may_nest => {
                let object = self.object.get_or_insert_default();
                return object.observe(Some(self.scalars.column.as_str()), members, depth + 1, reading);
            }
            Kind::List(_) | Kind::Object(_) => (value.raw, Spelling::Quoted),
        };
        self.has_scalars = true;
        self.scalars.observe(text, spelling, reading.line, reading.notation);
        Ok(())
    }

    fn conclude(self, notation: &Notation, notes: &mut Vec<String>) -> Result<Plan> {
        Ok(match (self.has_scalars, self.items, self.object) {
            (_, None, None) => Plan::Scalar(self.scalars.conclude(notation, notes)?),
            (false, Some(items), None) => Plan::List(Box::new(items.conclude(notation, notes)?)),
            // Delta has no struct without fields.
            (false, None, Some(object)) if object.members.is_empty() => Plan::Scalar(Scalar::Text),
            (false, None, Some(object)) => Plan::Object(object.conclude(notation, notes)?),
            _ => {
                let column = shown(&self.scalars.column);
                notes.push(format!(
                    "column {column} mixes lists, objects or plain values, so it is kept as JSON text"
                ));
                Plan::Scalar(Scalar::Text)
            }
        })
    }
}

impl ObjectShape {
    /// `path` is unset for a whole line.
    pub fn observe(
        &mut self,
        path: Option<&str>,
        members: &[(Cow<'_, str>, Value<'_>)],
        depth: usize,
        reading: &mut Reading<'_>,
    ) -> Result<()> {
        self.object_count += 1;
        for (place, (key, value)) in members.iter().enumerate() {
            let key: &str = key;
            // Most files have their keys in the same order on every line.
            let in_place = self.members.get(place).is_some_and(|member| member.0 == key);
            let index = match in_place.then_some(place).or_else(|| self.indexes.get(key).copied()) {
                Some(index) => index,
                None => self.add(path, key, reading)?,
            };
            let (_, shape, last_object) = &mut self.members[index];
            if std::mem::replace(last_object, self.object_count) == self.object_count {
                return Err(Error::invalid(format!(
                    "line {} has the key {} twice",
                    reading.line,
                    shown(key)
                )));
            }
            shape.observe(value, depth, reading)?;
        }
        Ok(())
    }

    fn add(&mut self, path: Option<&str>, key: &str, reading: &mut Reading<'_>) -> Result<usize> {
        let path = path.map_or_else(|| key.to_owned(), |parent| format!("{parent}.{key}"));
        if path.len() > LONGEST_PATH {
            let line = reading.line;
            return Err(Error::invalid(format!("line {line} has a key of more than {LONGEST_PATH} bytes")));
        }
        let index = self.members.len();
        self.members.push((key.to_owned(), Shape::new(path, reading)?, 0));
        self.indexes.insert(key.to_owned(), index);
        Ok(index)
    }

    pub fn conclude(self, notation: &Notation, notes: &mut Vec<String>) -> Result<Members> {
        let mut plans = Vec::new();
        for (key, shape, _) in self.members {
            plans.push((key, shape.conclude(notation, notes)?));
        }
        Ok(Members { plans, indexes: self.indexes })
    }
}
