use proptest::{collection::vec, prelude::*};
use serde_json::Value as Json;

use super::{Kind, Value, parse};

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::Bool),
        any::<i64>().prop_map(|number| Json::Number(number.into())),
        ".{0,5}".prop_map(Json::String),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Json::Array),
            vec((".{0,3}", inner), 0..4).prop_map(|members| Json::Object(members.into_iter().collect())),
        ]
    })
}

/// Nothing if it has a literal that only Tarn takes, such as `NaN`.
fn as_json(value: &Value<'_>) -> Option<Json> {
    Some(match &value.kind {
        Kind::Null => Json::Null,
        Kind::Literal => serde_json::from_str::<Json>(value.raw).ok()?,
        Kind::Text(text) => Json::String(text.to_string()),
        Kind::List(items) => Json::Array(items.iter().map(as_json).collect::<Option<Vec<Json>>>()?),
        Kind::Object(members) => {
            let mut object = serde_json::Map::new();
            for (key, member) in members {
                object.insert(key.to_string(), as_json(member)?);
            }
            Json::Object(object)
        }
    })
}

proptest! {
    #[test]
    fn json_is_read_as_it_was_written(json in any_json()) {
        for line in [format!("{json}"), format!(" {json:#}\r\n")] {
            let value = parse(&line).unwrap();
            assert_eq!((as_json(&value).as_ref(), value.raw), (Some(&json), line.trim_ascii()));
        }
    }

    #[test]
    fn whatever_serde_reads_is_read_the_same(line in "(\\[|\\]|\\{|\\}|,|:|\"|\"a\"|\\\\|1|-|e|\\.|null| |é|.){0,8}") {
        let ours = parse(&line).ok();
        if let Ok(theirs) = serde_json::from_str::<Json>(&line) {
            assert_eq!(ours.as_ref().and_then(as_json), Some(theirs));
        }
    }
}
