//! Filling a page with the changes that a caller may see, in a bounded number of reads.

use tarn_store::ChangeRow;

use super::Sight;
use crate::{
    Result,
    access::Rights,
    db::Db,
    paging::{Cursor, Pager},
};

const READ_AT_ONCE: i64 = 500;
/// A page ends early after this many changes have been looked at.
const MOST_SCANNED: usize = 10_000;

pub(crate) struct Scan {
    /// More than a page, if there are that many.
    pub rows: Vec<ChangeRow>,
    /// The last sequence that was looked at, if the search gave up there.
    stopped_at: Option<i64>,
}

impl Scan {
    /// The page, and the next one's token.
    pub fn cut(mut self, pager: &Pager) -> (Vec<ChangeRow>, String) {
        let token = pager.cut(&mut self.rows, |row| Cursor::number(row.sequence));
        let token = if token.is_empty() { pager.token(self.stopped_at.map(Cursor::number)) } else { token };
        (self.rows, token)
    }
}

impl Db<'_> {
    /// `read` is given a sequence and a limit, and returns the changes past that sequence in the list's order.
    pub(crate) fn scan_changes(
        &mut self,
        rights: &Rights,
        pager: &Pager,
        mut position: i64,
        read: impl Fn(&mut Db<'_>, i64, i64) -> Result<Vec<ChangeRow>>,
    ) -> Result<Scan> {
        let (mut sight, mut rows) = (Sight::new(rights), Vec::new());
        let (mut limit, mut scanned) = (pager.limit(), 0);
        while scanned < MOST_SCANNED {
            let batch = read(self, position, limit)?;
            let is_last = (batch.len() as i64) < limit;
            position = batch.last().map_or(position, |row| row.sequence);
            scanned += batch.len();
            rows.extend(sight.shown_changes(self, batch)?);
            if is_last || rows.len() > pager.size {
                return Ok(Scan { rows, stopped_at: None });
            }
            limit = READ_AT_ONCE;
        }
        Ok(Scan { rows, stopped_at: Some(position) })
    }
}
