//! Protobuf schemas. The columns are the fields of the file's first message.

use std::collections::HashMap;

use prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
    field_descriptor_proto::{Label, Type},
};
use tarn_proto::{DataType, TypeKind};

use super::{Expansion, Import, Typed};

/// Field numbers in `descriptor.proto`, of which the paths to comments are made.
const FILE_MESSAGES: i32 = 4;
const MESSAGE_FIELDS: i32 = 2;
const MESSAGE_NESTED: i32 = 3;
/// Every type inside would repeat an absurdly long name.
const LONGEST_NAME: usize = 1000;

pub(super) fn read(definition: &str, imports: &[Import], expansion: &mut Expansion) -> Result<Typed, String> {
    let file = protox_parse::parse("schema.proto", definition).map_err(|error| error.to_string())?;
    let imported: Vec<FileDescriptorProto> = imports
        .iter()
        .filter_map(|import| protox_parse::parse(&import.name, &import.definition).ok())
        .collect();
    let mut types = Types::default();
    for file in imported.iter().chain([&file]) {
        types.add_file(file);
    }
    let first = file.message_type.first().ok_or("it defines no message")?;
    Ok(Reader { types: &types, expansion }.by_name(first.name(), file.package()))
}

enum Defined<'a> {
    Enum,
    Message(Message<'a>),
}

struct Message<'a> {
    declared: &'a DescriptorProto,
    /// One for each field.
    comments: Vec<String>,
    is_proto3: bool,
}

/// What a message needs to know of its file.
struct FileFacts {
    comments: HashMap<Vec<i32>, String>,
    is_proto3: bool,
}

#[derive(Default)]
struct Types<'a> {
    by_full_name: HashMap<String, Defined<'a>>,
}

fn qualify(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") }
}

impl<'a> Types<'a> {
    fn add_file(&mut self, file: &'a FileDescriptorProto) {
        let mut comments = HashMap::new();
        for location in file.source_code_info.iter().flat_map(|info| &info.location) {
            if let Some(text) = location.leading_comments.as_deref().or(location.trailing_comments.as_deref())
            {
                comments.insert(location.path.clone(), text.trim().to_owned());
            }
        }
        let facts = FileFacts { comments, is_proto3: file.syntax() == "proto3" };
        self.add(file.package(), &file.message_type, &file.enum_type, &[FILE_MESSAGES], &facts);
    }

    fn add(
        &mut self,
        scope: &str,
        messages: &'a [DescriptorProto],
        enums: &[EnumDescriptorProto],
        path: &[i32],
        file: &FileFacts,
    ) {
        if scope.len() > LONGEST_NAME {
            return;
        }
        for declared in enums {
            self.by_full_name.insert(qualify(scope, declared.name()), Defined::Enum);
        }
        for (index, message) in messages.iter().enumerate() {
            let name = qualify(scope, message.name());
            let under = |steps: &[i32]| -> Vec<i32> {
                path.iter().copied().chain([index as i32]).chain(steps.iter().copied()).collect()
            };
            let mut comments = Vec::new();
            for place in 0..message.field.len() {
                let field_path = under(&[MESSAGE_FIELDS, place as i32]);
                comments.push(file.comments.get(&field_path).cloned().unwrap_or_default());
            }
            self.add(&name, &message.nested_type, &message.enum_type, &under(&[MESSAGE_NESTED]), file);
            if name.len() <= LONGEST_NAME {
                let message = Message { declared: message, comments, is_proto3: file.is_proto3 };
                self.by_full_name.insert(name, Defined::Message(message));
            }
        }
    }

    /// Looks from the innermost scope outwards, as protoc does.
    fn find(&self, name: &str, scope: &str) -> Option<(String, &Defined<'a>)> {
        let (name, mut scope) = name.strip_prefix('.').map_or((name, scope), |absolute| (absolute, ""));
        loop {
            let full_name = qualify(scope, name);
            if let Some(defined) = self.by_full_name.get(&full_name) {
                return Some((full_name, defined));
            }
            if scope.is_empty() || scope.len() > LONGEST_NAME {
                return None;
            }
            scope = scope.rsplit_once('.').map_or("", |(outer, _)| outer);
        }
    }
}

struct Reader<'a> {
    types: &'a Types<'a>,
    expansion: &'a mut Expansion,
}

impl Reader<'_> {
    fn by_name(&mut self, name: &str, scope: &str) -> Typed {
        if let Some(known) = well_known(name.trim_start_matches('.')) {
            return known;
        }
        let types = self.types;
        match types.find(name, scope) {
            None => self.expansion.unknown(name),
            Some((full_name, Defined::Enum)) => Typed::new("enum", full_name, DataType::of(TypeKind::String)),
            Some((full_name, Defined::Message(message))) => {
                if !self.expansion.enter(&full_name) {
                    return Typed::external("message", &full_name);
                }
                let typed = self.message(&full_name, message);
                self.expansion.leave();
                typed
            }
        }
    }

    fn message(&mut self, name: &str, message: &Message<'_>) -> Typed {
        let is_map_entry = message.declared.options.as_ref().is_some_and(|options| options.map_entry());
        if let ([key, value], true) = (message.declared.field.as_slice(), is_map_entry) {
            let (key, value) = (self.element(key, name), self.element(value, name));
            let spelling = format!("map<{}, {}>", key.spelling, value.spelling);
            return Typed::map("map", spelling, key.into_type(), value);
        }
        let mut fields = Vec::new();
        for (declared, comment) in message.declared.field.iter().zip(&message.comments) {
            let typed = self.labelled(declared, name, message.is_proto3);
            let mut field = self.expansion.field(declared.name(), typed, comment);
            field.native_id = declared.number().to_string();
            fields.push(field);
        }
        Typed::record("message", name, fields)
    }

    fn labelled(&mut self, field: &FieldDescriptorProto, scope: &str, is_proto3: bool) -> Typed {
        let element = self.element(field, scope);
        match field.label() {
            // A map is declared as a repeated entry.
            Label::Repeated if element.family == "map" => element,
            Label::Repeated => Typed::list("repeated", format!("repeated {}", element.spelling), element),
            Label::Required => element,
            Label::Optional => {
                // A bare proto3 scalar reads as zero when it is absent. Anything else can be missing.
                let is_scalar = field.type_name.is_none() || element.family == "enum";
                let says_optional = field.proto3_optional() || field.oneof_index.is_some() || !is_proto3;
                element.nullable_if(says_optional || !is_scalar)
            }
        }
    }

    fn element(&mut self, field: &FieldDescriptorProto, scope: &str) -> Typed {
        match &field.type_name {
            Some(name) => self.by_name(name, scope),
            None => {
                let name = field.r#type().as_str_name().trim_start_matches("TYPE_").to_ascii_lowercase();
                Typed::new(&name, name.as_str(), scalar(field.r#type()))
            }
        }
    }
}

fn scalar(declared: Type) -> DataType {
    let kind = match declared {
        Type::Bool => TypeKind::Boolean,
        Type::Int32 | Type::Sint32 | Type::Sfixed32 | Type::Uint32 | Type::Fixed32 => TypeKind::Integer,
        Type::Int64 | Type::Sint64 | Type::Sfixed64 | Type::Uint64 | Type::Fixed64 => TypeKind::Long,
        Type::Float => TypeKind::Float,
        Type::Double => TypeKind::Double,
        Type::String | Type::Enum => TypeKind::String,
        Type::Bytes | Type::Message | Type::Group => TypeKind::Binary,
    };
    let unsigned = matches!(declared, Type::Uint32 | Type::Fixed32 | Type::Uint64 | Type::Fixed64);
    DataType { unsigned, ..DataType::of(kind) }
}

/// Types that a registry has built in, so that no reference leads to them.
fn well_known(name: &str) -> Option<Typed> {
    let data_type = match name {
        "google.protobuf.Timestamp" => DataType { precision: Some(9), ..DataType::of(TypeKind::TimestampTz) },
        "google.protobuf.BoolValue" => scalar(Type::Bool),
        "google.protobuf.Int32Value" => scalar(Type::Int32),
        "google.protobuf.UInt32Value" => scalar(Type::Uint32),
        "google.protobuf.Int64Value" => scalar(Type::Int64),
        "google.protobuf.UInt64Value" => scalar(Type::Uint64),
        "google.protobuf.FloatValue" => scalar(Type::Float),
        "google.protobuf.DoubleValue" => scalar(Type::Double),
        "google.protobuf.StringValue" => scalar(Type::String),
        "google.protobuf.BytesValue" => scalar(Type::Bytes),
        "google.type.Date" => DataType::of(TypeKind::Date),
        "google.type.TimeOfDay" => DataType::of(TypeKind::Time),
        _ if ["google.protobuf.", "google.type.", "confluent.type."]
            .iter()
            .any(|it| name.starts_with(*it)) =>
        {
            DataType::external(name)
        }
        _ => return None,
    };
    Some(Typed::new("message", name, data_type))
}
