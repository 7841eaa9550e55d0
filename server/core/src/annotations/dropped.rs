//! The tombstones of an asset's columns, by which one that returns gets its id back.

use std::collections::HashSet;

use prost::Message;
use tarn_proto::Column;

const MOST_COLUMNS: usize = 1000;
const MOST_NAME_BYTES: usize = 64 << 10;

/// Stored after the `Asset` in a definition, under a field number that `Asset` skips. So it is written
/// and purged with the definition, and takes no bytes while it is empty.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Dropped {
    /// The latest first.
    #[prost(message, repeated, tag = "10000")]
    pub columns: Vec<DroppedColumn>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct DroppedColumn {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint32, tag = "2")]
    pub id: u32,
}

impl Dropped {
    /// Adds the columns of `old` that `new` lacks, and forgets those whose name is in use again.
    pub fn follow(&mut self, old: &[Column], new: &[Column]) {
        let ids: HashSet<u32> = new.iter().map(|column| column.id).collect();
        let gone = old.iter().filter(|column| !ids.contains(&column.id));
        let mut all: Vec<DroppedColumn> =
            gone.map(|column| DroppedColumn { name: column.name.clone(), id: column.id }).collect();
        all.append(&mut self.columns);
        if all.is_empty() {
            return;
        }
        let names: HashSet<&str> = new.iter().map(|column| column.name.as_str()).collect();
        let mut bytes = 0;
        for column in all.into_iter().filter(|it| !names.contains(it.name.as_str())).take(MOST_COLUMNS) {
            bytes += column.name.len();
            if bytes > MOST_NAME_BYTES {
                break;
            }
            self.columns.push(column);
        }
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::Asset;

    use super::*;

    fn column(id: u32) -> Column {
        Column { name: format!("c{id}"), id, ..Column::default() }
    }

    #[test]
    fn the_oldest_are_forgotten_first() {
        let mut dropped = Dropped::default();
        dropped.follow(&(1..=1000).map(column).collect::<Vec<_>>(), &[]);
        dropped.follow(&[column(1001)], &[]);
        assert_eq!((dropped.columns.len(), dropped.columns[0].id), (MOST_COLUMNS, 1001));
    }

    #[test]
    fn it_shares_a_body_with_its_asset() {
        let asset = Asset { columns: vec![column(1)], ..Asset::default() };
        let mut dropped = Dropped::default();
        dropped.follow(&[column(1), column(2)], &asset.columns);
        let body = [asset.encode_to_vec(), dropped.encode_to_vec()].concat();
        assert_eq!(Asset::decode(body.as_slice()).unwrap(), asset);
        assert_eq!(Dropped::decode(body.as_slice()).unwrap(), dropped);
    }
}
