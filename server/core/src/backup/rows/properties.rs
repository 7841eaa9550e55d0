use proptest::{collection::vec, prelude::*, sample::Index};
use tarn_store::{
    FORMAT, Location, Store,
    backup::{Kind, Table, copied_tables},
};
use tempfile::TempDir;

use super::{Cell, Content, PartWriter, Row, load};
use crate::Error;

const KINDS: [Kind; 4] = [Kind::Integer, Kind::Boolean, Kind::Text, Kind::Bytes];

/// Becomes a cell of any kind. `None` becomes NULL.
type Seed = Option<(i64, String)>;

fn seeds() -> impl Strategy<Value = Vec<Seed>> {
    vec(proptest::option::weighted(0.95, (any::<i64>(), "(a|'|\\?|;|é|\\x00){0,4}")), 1..6)
}

fn row_of(kinds: impl Iterator<Item = Kind>, seeds: &[Seed]) -> Row {
    let cell = |(kind, seed): (Kind, &Seed)| Cell {
        content: seed.clone().map(|(number, text)| match kind {
            Kind::Integer => Content::Integer(number),
            Kind::Boolean => Content::Boolean(number > 0),
            Kind::Text => Content::Text(text),
            Kind::Bytes => Content::Bytes(text.into_bytes()),
        }),
    };
    Row { cells: kinds.zip(seeds.iter().cycle()).map(cell).collect() }
}

fn fitting(table: &Table, seeds: &[Seed]) -> Row {
    row_of(table.columns.iter().map(|column| column.kind), seeds)
}

fn part_of(rows: &[Row]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut part = PartWriter::new(&mut bytes);
    rows.iter().for_each(|row| part.put(row).unwrap());
    part.finish().unwrap();
    bytes
}

async fn empty_store(folder: &TempDir) -> Location {
    let location = Location::sqlite(&folder.path().join("tarn.db"));
    Store::open(location.clone()).await.unwrap();
    location
}

/// Why the part was refused, which must be clear. Nothing is committed.
fn refusal(store: &Location, table: &Table, part: &[u8]) -> Option<Error> {
    let error = load(&mut store.snapshot().unwrap(), table, part).err()?;
    let names_table = error.message.starts_with(&format!("cannot load table {}: ", table.name));
    assert!(error.reason == "DAMAGED_BACKUP" || names_table, "{error:?}");
    Some(error)
}

#[tokio::test]
async fn any_rows_are_loaded_or_refused_with_the_tables_name() {
    let folder = tempfile::tempdir().unwrap();
    let (store, tables) = (empty_store(&folder).await, copied_tables(FORMAT).unwrap());
    proptest!(ProptestConfig::with_cases(64), |(
        which in any::<Index>(),
        rows in vec(seeds(), 1..4),
        kinds in vec(0..KINDS.len(), 0..8)
    )| {
        let table = &tables[which.index(tables.len())];
        let fitted: Vec<Row> = rows.iter().map(|seeds| fitting(table, seeds)).collect();
        // Only a constraint can refuse these.
        assert!(refusal(&store, table, &part_of(&fitted)).is_none_or(|error| error.reason != "DAMAGED_BACKUP"));

        let stray = row_of(kinds.iter().map(|at| KINDS[*at]), &rows[0]);
        let refused = refusal(&store, table, &part_of(&[stray]));
        assert!(refused.is_some() || kinds.len() == table.columns.len());
        assert!(refused.is_none_or(|error| error.message.contains(&table.name)));
    });
}

#[tokio::test]
async fn a_cut_row_is_refused_and_no_damage_causes_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let (store, tables) = (empty_store(&folder).await, copied_tables(FORMAT).unwrap());
    proptest!(ProptestConfig::with_cases(64), |(
        which in any::<Index>(),
        values in seeds(),
        place in any::<Index>(),
        flip in 1..=255_u8,
        noise in vec(any::<u8>(), 0..40)
    )| {
        let table = &tables[which.index(tables.len())];
        let mut part = part_of(&[fitting(table, &values)]);
        let place = place.index(part.len() - 1);
        assert_eq!(refusal(&store, table, &part[..=place]).unwrap().reason, "DAMAGED_BACKUP");
        part[place] ^= flip;
        refusal(&store, table, &part);
        refusal(&store, table, &noise);
        let framed = [(noise.len() as u32).to_be_bytes().as_slice(), noise.as_slice()].concat();
        refusal(&store, table, &framed);
    });
}
