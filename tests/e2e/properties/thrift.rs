//! The binary Thrift that a Hive Metastore speaks.

use futures::FutureExt;
use proptest::{collection::vec, prelude::*, sample::Index};
use tarn_hive::thrift::{Message, MessageKind, Struct, Value};

fn message() -> impl Strategy<Value = Message> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::Bool),
        any::<i8>().prop_map(Value::Byte),
        any::<i16>().prop_map(Value::I16),
        any::<i32>().prop_map(Value::I32),
        any::<i64>().prop_map(Value::I64),
        (-1e9..1e9_f64).prop_map(Value::Double),
        ".{0,5}".prop_map(Value::Text),
        vec(".{0,3}", 0..3).prop_map(|texts: Vec<String>| Value::texts(texts)),
        prop::collection::btree_map(".{0,3}", ".{0,3}", 0..3)
            .prop_map(|map: tarn_proto::Properties| Value::from(map)),
    ];
    let value = leaf.prop_recursive(3, 16, 3, |inner| {
        let fields = vec(inner, 0..4).prop_map(Struct::of_arguments).boxed();
        prop_oneof![
            fields.clone().prop_map(Value::Struct),
            vec(fields, 0..3).prop_map(|all: Vec<Struct>| Value::from(all))
        ]
    });
    (any::<i32>(), vec(value, 0..4)).prop_map(|(sequence, values)| Message {
        kind: MessageKind::Reply,
        method: "get_table".into(),
        sequence,
        body: Struct::of_arguments(values),
    })
}

/// Reading from memory never waits.
fn read(mut bytes: &[u8]) -> Option<Message> {
    Message::read(&mut bytes).now_or_never().unwrap().ok()
}

proptest! {
    #[test]
    fn a_message_comes_back_and_no_part_of_it_passes_for_one(message in message(), cut in any::<Index>()) {
        let bytes = message.encode();
        assert_eq!(read(&bytes[..cut.index(bytes.len())]), None);
        assert_eq!(read(&bytes), Some(message));
    }

    #[test]
    fn what_is_read_of_a_damaged_message_can_be_sent_back(
        message in message(),
        place in any::<Index>(),
        byte in 0..16_u8,
    ) {
        let mut bytes = message.encode();
        let place = place.index(bytes.len());
        bytes[place] = byte;
        if let Some(sent) = read(&bytes).map(|damaged| damaged.encode()) {
            assert_eq!(read(&sent).unwrap().encode(), sent);
        }
    }
}
