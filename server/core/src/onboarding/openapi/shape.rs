//! The top levels of a reply, from its schema or else from an example.

use serde_json::Value;

use super::document::{Document, entries, items, text};

/// How many keys deep a field is looked for.
const DEEPEST: usize = 3;
/// An object with more keys is a record rather than a wrapper, so the objects in it are not opened.
const WIDEST_WRAPPER: usize = 16;
/// How many of `allOf`, `oneOf` and `anyOf` may be inside one another.
const DEEPEST_COMPOSITION: usize = 8;
const LONGEST_KEY: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    /// An array of objects, or of what the document does not say.
    Records,
    /// Any other array.
    Values,
    Text,
    Number,
    Flag,
    Unknown,
}

impl Kind {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Records | Self::Values)
    }

    fn list_of(item: Self) -> Self {
        if matches!(item, Self::Object | Self::Unknown) { Self::Records } else { Self::Values }
    }
}

/// One value of a reply. The reply itself has an empty path.
pub(super) struct Field<'a> {
    pub path: Vec<&'a str>,
    pub kind: Kind,
}

impl<'a> Field<'a> {
    pub fn name(&self) -> &'a str {
        self.path.last().copied().unwrap_or_default()
    }

    pub fn parents(&self) -> &[&'a str] {
        &self.path[..self.path.len().saturating_sub(1)]
    }

    pub fn keys(&self) -> Vec<String> {
        self.path.iter().map(|key| (*key).to_owned()).collect()
    }
}

/// A schema with all those that it is composed of, each once.
pub(super) struct Schema<'a> {
    document: &'a Document,
    parts: Vec<&'a Value>,
}

impl<'a> Schema<'a> {
    pub fn new(document: &'a Document, schema: &'a Value) -> Self {
        let mut whole = Self { document, parts: Vec::new() };
        whole.add(schema, 0);
        whole
    }

    fn add(&mut self, schema: &'a Value, depth: usize) {
        let resolved = self.document.resolve(schema);
        // From OpenAPI 3.1 on, what is beside a `$ref` counts too.
        for part in [schema, resolved] {
            if !self.document.spend(self.parts.len()) || self.parts.iter().any(|it| std::ptr::eq(*it, part)) {
                continue;
            }
            self.parts.push(part);
            if depth == DEEPEST_COMPOSITION {
                continue;
            }
            for inner in ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|key| items(&part[key])) {
                if !self.document.spend(1) {
                    return;
                }
                self.add(inner, depth + 1);
            }
        }
    }

    /// The first that any part has.
    pub fn get(&self, key: &str) -> &'a Value {
        self.parts.iter().copied().find_map(|part| part.get(key)).unwrap_or(&Value::Null)
    }

    fn has_type(&self, name: &str) -> bool {
        let mut types = self.parts.iter().map(|part| &part["type"]);
        types.any(|it| text(it) == name || items(it).iter().take(7).any(|it| text(it) == name))
    }

    pub fn is_array(&self) -> bool {
        self.has_type("array") || !self.get("items").is_null()
    }

    /// An array counts as `Values`, whatever it holds.
    pub fn outer_kind(&self) -> Kind {
        if self.is_array() {
            Kind::Values
        } else if self.has_type("object") || !self.get("properties").is_null() {
            Kind::Object
        } else if self.has_type("string") {
            Kind::Text
        } else if self.has_type("integer") || self.has_type("number") {
            Kind::Number
        } else if self.has_type("boolean") {
            Kind::Flag
        } else {
            Kind::Unknown
        }
    }

    fn kind(&self) -> Kind {
        match self.outer_kind() {
            Kind::Values => Kind::list_of(Self::new(self.document, self.get("items")).outer_kind()),
            kind => kind,
        }
    }

    fn collect(&self, path: Vec<&'a str>, deepest: usize, fields: &mut Vec<Field<'a>>) {
        let kind = self.kind();
        fields.push(Field { path: path.clone(), kind });
        if kind != Kind::Object || path.len() == deepest {
            return;
        }
        let properties = || self.parts.iter().copied().flat_map(|part| entries(&part["properties"]));
        let deepest = if properties().nth(WIDEST_WRAPPER).is_some() { path.len() + 1 } else { deepest };
        for (key, property) in properties() {
            if !self.document.spend(5) {
                return;
            }
            if key.len() <= LONGEST_KEY {
                Self::new(self.document, property).collect(
                    [path.as_slice(), &[key]].concat(),
                    deepest,
                    fields,
                );
            }
        }
    }
}

fn kind_of(example: &Value) -> Kind {
    match example {
        Value::Object(_) => Kind::Object,
        Value::Array(items) => Kind::list_of(items.first().map_or(Kind::Unknown, kind_of)),
        Value::String(_) => Kind::Text,
        Value::Number(_) => Kind::Number,
        Value::Bool(_) => Kind::Flag,
        Value::Null => Kind::Unknown,
    }
}

fn collect_example<'a>(
    document: &Document,
    example: &'a Value,
    path: Vec<&'a str>,
    fields: &mut Vec<Field<'a>>,
) {
    fields.push(Field { path: path.clone(), kind: kind_of(example) });
    if path.len() == DEEPEST {
        return;
    }
    for (key, value) in entries(example).take_while(|_| document.spend(5)) {
        if key.len() <= LONGEST_KEY {
            collect_example(document, value, [path.as_slice(), &[key]].concat(), fields);
        }
    }
}

/// Shallower fields come first, so the reply itself does.
pub(super) fn fields_of<'a>(document: &'a Document, schema: &'a Value, example: &'a Value) -> Vec<Field<'a>> {
    let (schema, mut fields) = (Schema::new(document, schema), Vec::new());
    schema.collect(Vec::new(), DEEPEST, &mut fields);
    if fields.len() == 1 && !schema.is_array() {
        fields.clear();
        let example = if example.is_null() { schema.get("example") } else { example };
        collect_example(document, example, Vec::new(), &mut fields);
    }
    fields.sort_by_key(|field| field.path.len());
    fields
}
