//! The store's index of native ids, at a size at which SQLite has filed every range of it.

use std::collections::BTreeSet;

use tarn_store::{Error, Id, Location, MAX_KEYS, Object, Store, Tx};

use crate::setup;

const ROWS: Id = 70_000;

/// Keys are spread over all ranges, and the first rows have those at the edges.
fn row(id: Id) -> Object {
    let edges = [i64::MIN, i64::MAX, -1, 1, 1 << 59, (1 << 59) - 1];
    let spread = fastrand::Rng::with_seed(id as u64).i64(..);
    let native_key = edges.get(id as usize - 1).copied().unwrap_or(spread);
    Object { id, parent_id: -1, name_key: id.to_string(), native_key, ..Object::default() }
}

fn found(tx: &mut Tx, keys: &[i64]) -> Vec<Id> {
    let ids = tx.objects_by_native_key(keys).unwrap().into_iter().map(|object| object.id);
    ids.collect::<BTreeSet<_>>().into_iter().collect()
}

fn fill_and_change(tx: &mut Tx) -> Result<(), Error> {
    let rows: Vec<Object> = (1..=ROWS).map(row).collect();
    tx.insert_objects(&rows)?;
    for some in rows.chunks(MAX_KEYS) {
        let (keys, ids): (Vec<i64>, Vec<Id>) = some.iter().map(|row| (row.native_key, row.id)).unzip();
        assert_eq!(found(tx, &keys), ids);
    }
    // The first is filed by now, and the last is not.
    for id in [1, ROWS] {
        tx.update_object(&row(id))?;
        assert_eq!(found(tx, &[row(id).native_key]), [id]);
        tx.update_object(&Object { native_key: row(2).native_key, ..row(id) })?;
        assert!(found(tx, &[row(id).native_key]).is_empty());
    }
    assert_eq!(found(tx, &[row(2).native_key]), [1, 2, ROWS]);
    tx.update_object(&Object { native_key: 0, ..row(ROWS) })?;
    tx.purge_objects(&[1, 3, ROWS - 1])?;
    assert_eq!(found(tx, &[0, row(2).native_key]), [2]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn every_key_is_found_until_it_changes_and_few_stay_unfiled() {
    let setup = setup().await;
    let file = setup.home().join("keys.db");
    let postgres = setup.database_url.as_deref().map(|url| Location::postgres(url).unwrap());
    let store = Store::open(postgres.unwrap_or_else(|| Location::sqlite(&file))).await.unwrap();
    store.write(fill_and_change).await.unwrap();

    if setup.database_url.is_none() {
        let counts = "SELECT count(*), max(object_id) FILTER (WHERE is_filed),
            min(object_id) FILTER (WHERE NOT is_filed) FROM native_keys";
        let database = rusqlite::Connection::open(file).unwrap();
        let read = |row: &rusqlite::Row| <(i64, Id, Id)>::try_from(row);
        let (all, newest_filed, oldest_unfiled) = database.query_row(counts, [], read).unwrap();
        assert_eq!(all, ROWS - 4);
        assert!(oldest_unfiled > ROWS - 33 * 1024 && newest_filed > ROWS - 2 * 1024);
    }
}
