use serde_json::{Value, json};

use super::*;

fn try_read(format: &str, definition: &str, imports: &[(&str, &str)]) -> Result<Columns, String> {
    let schema =
        TopicSchema { format: format.into(), definition: definition.into(), ..TopicSchema::default() };
    let imports: Vec<Import> =
        imports.iter().map(|&(name, text)| Import { name: name.into(), definition: text.into() }).collect();
    read(&schema, &imports)
}

fn from_json(format: &str, schema: &Value) -> Columns {
    try_read(format, &schema.to_string(), &[]).unwrap()
}

/// A type in a few words, with `?` where it can be null.
fn sketch(data_type: &DataType, nullable: bool) -> String {
    let fields: Vec<String> = data_type
        .fields
        .iter()
        .map(|field| format!("{}:{}", field.name, sketch(field.r#type.as_ref().unwrap(), field.nullable)))
        .collect();
    let inner = if fields.is_empty() { String::new() } else { format!("<{}>", fields.join(",")) };
    format!("{:?}{inner}{}", data_type.kind(), if nullable { "?" } else { "" })
}

fn lines(found: &Columns) -> Vec<String> {
    let line = |column: &Column| {
        let sketched = sketch(column.r#type.as_ref().unwrap(), column.nullable);
        format!("{} {} = {sketched}", column.name, column.data_type)
    };
    found.columns.iter().map(line).collect()
}

#[test]
fn avro_types() {
    let place = json!({"type": "record", "name": "Place", "fields": [{"name": "city", "type": "string"}]});
    let schema = json!({"type": "record", "name": "Order", "namespace": "shop", "fields": [
        {"name": "id", "type": "long", "doc": "The key."},
        {"name": "note", "type": ["null", "string"]},
        {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "odd", "type": {"type": "string", "logicalType": "date"}},
        {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW"]}},
        {"name": "hash", "type": {"type": "fixed", "name": "x.Hash", "size": 16}},
        {"name": "from", "type": place},
        {"name": "stops", "type": {"type": "array", "items": "Place"}},
        {"name": "counts", "type": {"type": "map", "values": ["int", "null"]}},
        {"name": "either", "type": ["null", "int", "string"]},
        {"name": "previous", "type": ["null", "Order"]},
    ]});
    let found = from_json("AVRO", &schema);
    assert_eq!(
        lines(&found),
        [
            "id long = Long",
            "note string = String?",
            "total decimal(9,2) = Decimal",
            "at timestamp-micros = TimestampTz",
            "odd string = String",
            "state shop.State = String",
            "hash x.Hash = Fixed",
            "from shop.Place = Struct<city:String>",
            "stops array<shop.Place> = List<element:Struct<city:String>>",
            "counts map<int> = Map<key:String,value:Integer?>",
            "either union{null,int,string} = External?",
            "previous shop.Order = External?",
        ]
    );
    assert_eq!(found.columns[0].comment, "The key.");
    assert_eq!([&found.columns[0].type_name, &found.columns[8].type_name], ["LONG", "ARRAY"]);
    assert_eq!(found.columns[2].r#type, Some(DataType::decimal(9, 2)));
    assert!(found.warnings.is_empty());
}

#[test]
fn a_schema_that_is_not_a_record_is_one_column() {
    assert_eq!(lines(&from_json("AVRO", &json!("long"))), ["value long = Long"]);
    assert_eq!(lines(&from_json("AVRO", &json!({"type": "long"}))), ["value long = Long"]);
    assert_eq!(lines(&from_json("AVRO", &json!(["null", "bytes"]))), ["value bytes = Binary?"]);
    assert_eq!(lines(&from_json("JSON", &json!({"type": "number"}))), ["value number = Double"]);
    assert_eq!(lines(&from_json("JSON", &json!(true))), ["value any = External?"]);
}

#[test]
fn an_unknown_type_costs_a_warning_and_not_the_column() {
    let schema = json!({"type": "record", "name": "R", "fields": [{"name": "a", "type": "x.Gone"}]});
    let found = from_json("AVRO", &schema);
    assert_eq!(lines(&found), ["a x.Gone = External"]);
    assert!(found.warnings[0].contains("x.Gone"));
}

#[test]
fn types_that_double_at_every_level_are_cut_short() {
    let mut schema = json!("int");
    let mut name = "int".to_owned();
    for level in 0..30 {
        let fields = json!([{"name": "a", "type": schema}, {"name": "b", "type": name}]);
        name = format!("R{level}");
        schema = json!({"type": "record", "name": name, "fields": fields});
    }
    let found = from_json("AVRO", &schema);
    assert_eq!(found.columns.len(), 2);
    assert!(found.warnings[0].contains("too large"));
}

#[test]
fn json_types() {
    let schema = json!({
        "allOf": [{"$ref": "base.json"}],
        "required": ["at", "tags", "home", "either"],
        "properties": {
            "at": {"type": "string", "format": "date-time", "description": "When."},
            "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
            "home": {"oneOf": [{"type": "null"}, {"$ref": "#/$defs/place"}]},
            "either": {"type": ["integer", "string"]},
            "scores": {"type": "object", "additionalProperties": {"type": "number"}},
            "parent": {"$ref": "#"},
        },
        "$defs": {"place": {"type": "object", "properties": {"city": {"type": ["string", "null"]}}}},
    });
    let base = json!({"required": ["id"], "properties": {"id": {"$ref": "#/id"}}, "id": {"type": "integer"}});
    let found = try_read("JSON", &schema.to_string(), &[("base.json", base.to_string().as_str())]).unwrap();
    assert_eq!(
        lines(&found),
        [
            "id integer = Long",
            "at string(date-time) = TimestampTz",
            "tags array<string> = List<element:String>",
            "home object = Struct<city:String?>?",
            "either integer|string = External",
            "scores object = Map<key:String,value:Double>?",
            "parent # = External?",
        ]
    );
    assert_eq!(found.columns[1].comment, "When.");
    assert!(found.warnings.is_empty());
}

#[test]
fn protobuf_types() {
    let schema = r#"
        syntax = "proto3";
        package shop;
        import "google/protobuf/timestamp.proto";
        import "money.proto";
        message Order {
          // The key.
          uint64 id = 1;
          optional string note = 3;
          repeated Line lines = 4;
          map<string, int32> counts = 5;
          State state = 6;
          google.protobuf.Timestamp at = 7;
          .common.Money total = 8;
          oneof payer { bool cash = 9; Order earlier = 10; }
          message Line { sint32 amount = 1; }
        }
        message Line { string shadowed = 1; }
        enum State { NEW = 0; }
    "#;
    let money = "syntax = \"proto2\"; package common; message Money { required int64 cents = 1; optional string unit = 2; }";
    let found = try_read("PROTOBUF", schema, &[("money.proto", money)]).unwrap();
    assert_eq!(
        lines(&found),
        [
            "id uint64 = Long",
            "note string = String?",
            "lines repeated shop.Order.Line = List<element:Struct<amount:Integer>>",
            "counts map<string, int32> = Map<key:String,value:Integer>",
            "state shop.State = String",
            "at google.protobuf.Timestamp = TimestampTz?",
            "total common.Money = Struct<cents:Long,unit:String?>?",
            "cash bool = Boolean?",
            "earlier shop.Order = External?",
        ]
    );
    assert!(found.columns[0].r#type.as_ref().unwrap().unsigned);
    assert_eq!(found.columns[0].comment, "The key.");
    assert_eq!(found.columns[1].native_id, "3");
    assert!(found.warnings.is_empty());
}

#[test]
fn what_is_no_schema_is_an_error() {
    let too_deep = "[".repeat(10_000);
    for (format, definition) in [
        ("AVRO", "{"),
        ("AVRO", r#"{"type": "record", "name": "R"}"#),
        ("JSON", too_deep.as_str()),
        ("PROTOBUF", "message {"),
        ("PROTOBUF", "syntax = \"proto3\";"),
        ("XML", "<a/>"),
    ] {
        assert!(try_read(format, definition, &[]).is_err(), "{format}");
    }
}
