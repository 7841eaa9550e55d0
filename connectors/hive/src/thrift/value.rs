use tarn_proto::Properties;

/// The byte that announces each type.
pub(super) mod tag {
    pub const STOP: u8 = 0;
    pub const BOOL: u8 = 2;
    pub const BYTE: u8 = 3;
    pub const DOUBLE: u8 = 4;
    pub const I16: u8 = 6;
    pub const I32: u8 = 8;
    pub const I64: u8 = 10;
    pub const TEXT: u8 = 11;
    pub const STRUCT: u8 = 12;
    pub const MAP: u8 = 13;
    pub const SET: u8 = 14;
    pub const LIST: u8 = 15;
}

/// Collections carry the tags of their elements, since an empty one must still name them.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Byte(i8),
    Double(f64),
    I16(i16),
    I32(i32),
    I64(i64),
    Text(String),
    Struct(Struct),
    Map(u8, u8, Vec<(Value, Value)>),
    Set(u8, Vec<Value>),
    List(u8, Vec<Value>),
}

impl Value {
    pub fn texts(items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::List(tag::TEXT, items.into_iter().map(|item| Self::from(item.as_ref())).collect())
    }

    pub fn numbers(items: &[i32]) -> Self {
        Self::List(tag::I32, items.iter().copied().map(Self::I32).collect())
    }

    pub fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_struct(self) -> Option<Struct> {
        if let Self::Struct(fields) = self { Some(fields) } else { None }
    }

    /// Nothing unless this is a list, and `convert` accepts every item.
    pub fn into_list<T>(self, convert: fn(Self) -> Option<T>) -> Option<Vec<T>> {
        if let Self::List(_, items) = self { items.into_iter().map(convert).collect() } else { None }
    }

    fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn as_struct(&self) -> Option<&Struct> {
        if let Self::Struct(fields) = self { Some(fields) } else { None }
    }

    pub(super) fn tag(&self) -> u8 {
        match self {
            Self::Bool(_) => tag::BOOL,
            Self::Byte(_) => tag::BYTE,
            Self::Double(_) => tag::DOUBLE,
            Self::I16(_) => tag::I16,
            Self::I32(_) => tag::I32,
            Self::I64(_) => tag::I64,
            Self::Text(_) => tag::TEXT,
            Self::Struct(_) => tag::STRUCT,
            Self::Map(..) => tag::MAP,
            Self::Set(..) => tag::SET,
            Self::List(..) => tag::LIST,
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::I32(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Struct> for Value {
    fn from(fields: Struct) -> Self {
        Self::Struct(fields)
    }
}

impl From<Vec<Struct>> for Value {
    fn from(items: Vec<Struct>) -> Self {
        Self::List(tag::STRUCT, items.into_iter().map(Self::Struct).collect())
    }
}

impl From<Properties> for Value {
    fn from(properties: Properties) -> Self {
        let entries = properties.into_iter().map(|(key, value)| (Self::Text(key), Self::Text(value)));
        Self::Map(tag::TEXT, tag::TEXT, entries.collect())
    }
}

/// Fields by number. The typed getters read a field that is unset as empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Struct(pub(super) Vec<(i16, Value)>);

static EMPTY: Struct = Struct(Vec::new());

impl Struct {
    /// A call's arguments, which are numbered from 1.
    pub fn of_arguments(arguments: Vec<Value>) -> Self {
        Self((1..=i16::MAX).zip(arguments).collect())
    }

    pub fn with(mut self, id: i16, value: impl Into<Value>) -> Self {
        self.set(id, value);
        self
    }

    /// Leaves the field unset if `text` is empty.
    pub fn with_given(self, id: i16, text: &str) -> Self {
        if text.is_empty() { self } else { self.with(id, text) }
    }

    pub fn set(&mut self, id: i16, value: impl Into<Value>) {
        self.take(id);
        self.0.push((id, value.into()));
    }

    pub fn take(&mut self, id: i16) -> Option<Value> {
        let position = self.0.iter().position(|(known, _)| *known == id)?;
        Some(self.0.remove(position).1)
    }

    pub fn get(&self, id: i16) -> Option<&Value> {
        self.0.iter().find(|(known, _)| *known == id).map(|(_, value)| value)
    }

    pub fn ids(&self) -> impl Iterator<Item = i16> {
        self.0.iter().map(|(id, _)| *id)
    }

    pub fn text(&self, id: i16) -> &str {
        self.get(id).and_then(Value::as_text).unwrap_or_default()
    }

    pub fn number(&self, id: i16) -> i64 {
        match self.get(id) {
            Some(Value::I32(number)) => i64::from(*number),
            Some(Value::I64(number)) => *number,
            _ => 0,
        }
    }

    pub fn child(&self, id: i16) -> &Self {
        self.get(id).and_then(Value::as_struct).unwrap_or(&EMPTY)
    }

    pub fn children(&self, id: i16) -> impl Iterator<Item = &Self> {
        self.items(id).iter().filter_map(Value::as_struct)
    }

    pub fn texts(&self, id: i16) -> Vec<String> {
        self.items(id).iter().filter_map(Value::as_text).map(str::to_owned).collect()
    }

    pub fn properties(&self, id: i16) -> Properties {
        let Some(Value::Map(_, _, entries)) = self.get(id) else { return Properties::new() };
        entries
            .iter()
            .filter_map(|(key, value)| Some((key.as_text()?.to_owned(), value.as_text()?.to_owned())))
            .collect()
    }

    fn items(&self, id: i16) -> &[Value] {
        match self.get(id) {
            Some(Value::List(_, items)) => items.as_slice(),
            _ => &[],
        }
    }
}
