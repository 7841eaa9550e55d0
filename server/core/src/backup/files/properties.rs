use proptest::{collection::vec, prelude::*, sample::Index};

use super::{Header, PartWriter, Piece, Record, names_in, unpack};
use crate::Error;

/// Never absolute, and at most two levels up, so that even a broken guard stays in the test's folder.
fn paths() -> impl Strategy<Value = Vec<u8>> {
    "(a|b|é|\\.|\\.\\.|\\x00)(/(a|b|\\.\\.)?)?".prop_map(String::into_bytes)
}

fn pieces() -> impl Strategy<Value = Piece> {
    prop_oneof![
        paths().prop_map(Piece::Folder),
        (paths(), any::<u32>(), any::<u64>())
            .prop_map(|(path, mode, modified_seconds)| Piece::File(Header { path, mode, modified_seconds })),
        vec(any::<u8>(), 0..8).prop_map(Piece::Chunk),
    ]
}

fn part_of(pieces: Vec<Piece>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut part = PartWriter::new(&mut bytes);
    pieces.into_iter().for_each(|piece| part.put(&Record { piece: Some(piece) }).unwrap());
    part.finish().unwrap();
    bytes
}

/// Why the part was refused, which must be clear. Nothing may appear outside the managed folder.
fn refusal(part: &[u8]) -> Option<Error> {
    let temp = tempfile::tempdir().unwrap();
    let data = temp.path().join("data");
    std::fs::create_dir(&data).unwrap();
    let outcome = unpack(&data.join("managed"), part);
    assert_eq!(names_in(temp.path()).unwrap(), ["data"]);
    assert_eq!(names_in(&data).unwrap(), ["managed"]);
    let error = outcome.err()?;
    let names_path = error.message.starts_with("cannot ") && error.message.contains("data/managed");
    assert!(error.reason == "DAMAGED_BACKUP" || names_path, "{error:?}");
    Some(error)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn any_records_stay_inside_and_a_cut_one_is_refused(
        records in vec(pieces(), 1..5),
        last in pieces(),
        place in any::<Index>()
    ) {
        let (start, end) = (part_of(records), part_of(vec![last]));
        refusal(&start);
        let cut = &end[..=place.index(end.len() - 1)];
        assert_eq!(refusal(cut).unwrap().reason, "DAMAGED_BACKUP");
    }

    #[test]
    fn no_bytes_cause_a_panic(mut noise in vec(any::<u8>(), 0..24)) {
        noise.retain(|byte| *byte != b'/');
        refusal(&noise);
        refusal(&[(noise.len() as u32).to_be_bytes().as_slice(), noise.as_slice()].concat());
    }
}
