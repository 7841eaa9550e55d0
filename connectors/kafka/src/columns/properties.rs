//! Types that refer to one another in any way, in all three formats.

use proptest::{collection::vec, prelude::*, sample::Index};
use serde_json::{Map, Value, json};
use tarn_proto::{Column, DataType, TopicSchema};

use super::{DEEPEST, read};

const RECORDS: usize = 4;

/// For each record, what each field holds: the record of that number, or else a string.
type Graph = Vec<Vec<usize>>;

fn graph() -> impl Strategy<Value = Graph> {
    vec(vec(0..2 * RECORDS, 1..4), RECORDS)
}

/// A record is defined where it is first used.
fn avro(graph: &Graph, record: usize, defined: &mut Vec<usize>) -> Value {
    let Some(held) = graph.get(record) else { return json!("string") };
    if defined.contains(&record) {
        return json!(format!("R{record}"));
    }
    defined.push(record);
    let mut fields = Vec::new();
    for (place, inner) in held.iter().enumerate() {
        fields.push(json!({"name": format!("f{place}"), "type": avro(graph, *inner, defined)}));
    }
    json!({"type": "record", "name": format!("R{record}"), "fields": fields})
}

fn json_schema(graph: &Graph) -> Value {
    let mut records = Map::new();
    for (record, held) in graph.iter().enumerate() {
        let mut properties = Map::new();
        for (place, inner) in held.iter().enumerate() {
            let reference = json!({"$ref": format!("#/$defs/R{inner}")});
            properties.insert(
                format!("f{place}"),
                if *inner < RECORDS { reference } else { json!({"type": "string"}) },
            );
        }
        records.insert(format!("R{record}"), json!({"type": "object", "properties": properties}));
    }
    json!({"$ref": "#/$defs/R0", "$defs": records})
}

fn protobuf(graph: &Graph) -> String {
    let mut text = "syntax = \"proto3\";".to_owned();
    for (record, held) in graph.iter().enumerate() {
        text.push_str(&format!(" message R{record} {{"));
        for (place, inner) in held.iter().enumerate() {
            let data_type = if *inner < RECORDS { format!("R{inner}") } else { "string".to_owned() };
            text.push_str(&format!(" {data_type} f{place} = {};", place + 1));
        }
        text.push('}');
    }
    text
}

fn definitions(graph: &Graph) -> [(&'static str, String); 3] {
    let in_avro = avro(graph, 0, &mut Vec::new()).to_string();
    [("AVRO", in_avro), ("JSON", json_schema(graph).to_string()), ("PROTOBUF", protobuf(graph))]
}

fn columns(format: &str, definition: String) -> Result<Vec<Column>, String> {
    let schema = TopicSchema { format: format.into(), definition, ..TopicSchema::default() };
    read(&schema, &[]).map(|found| found.columns)
}

/// Each field in turn, with its depth and kind.
fn outline(name: &str, tree: &DataType, depth: usize, lines: &mut Vec<String>) {
    assert!(depth <= DEEPEST);
    lines.push(format!("{depth} {name} {:?}", tree.kind()));
    for field in &tree.fields {
        outline(&field.name, field.r#type.as_ref().unwrap(), depth + 1, lines);
    }
}

fn outline_of(columns: &[Column]) -> Vec<String> {
    let mut lines = Vec::new();
    for column in columns {
        outline(&column.name, column.r#type.as_ref().unwrap(), 0, &mut lines);
    }
    lines
}

proptest! {
    #[test]
    fn the_formats_give_the_same_columns(graph in graph()) {
        let found = definitions(&graph).map(|(format, definition)| columns(format, definition).unwrap());
        assert_eq!(found[0].len(), graph[0].len());
        assert_eq!(outline_of(&found[1]), outline_of(&found[0]));
        assert_eq!(outline_of(&found[2]), outline_of(&found[0]));
    }

    #[test]
    fn a_garbled_schema_gives_typed_columns_or_a_reason(
        graph in graph(),
        place in any::<Index>(),
        stray in "[R0-9#/.\"{}\\[\\]]|.|",
    ) {
        for (format, mut definition) in definitions(&graph) {
            let place = place.index(definition.len());
            definition.replace_range(place..=place, &stray);
            match columns(format, definition) {
                Ok(found) => assert!(outline_of(&found).iter().all(|line| !line.ends_with(" Unspecified"))),
                Err(reason) => assert!(!reason.is_empty()),
            }
        }
    }
}
