//! Reading matches in order, with a bound on the work that one call does.

use regex::Regex;
use tarn_proto::SearchMatch;
use tarn_store::{
    Id,
    search::{Block, Condition, Extent, Hit},
};

use super::{
    labels::Produced,
    query::{LONGEST_QUERY, Tier},
    visibility::Visibility,
};
use crate::{
    Error, Result,
    db::Db,
    paging::{Cursor, Pager},
    patterns,
};

const MOST_COUNTED: usize = 2000;
/// How many matches are read, for one page or for the counts.
const MOST_TRIED: usize = 20_000;
const TRIED_AT_ONCE: usize = 4000;

pub(super) fn name_regex(text: &str) -> Result<Option<Regex>> {
    let refuse = |problem: &str| Error::invalid("name_regex", format!("the regular expression {problem}"));
    if text.is_empty() {
        return Ok(None);
    }
    if text.len() > LONGEST_QUERY {
        return Err(refuse(&format!("may be at most {LONGEST_QUERY} bytes long")));
    }
    patterns::compile(text).map(Some).map_err(|cause| {
        let hint = if text.starts_with('*') { "; it is not a glob, so write `.*` for `*`" } else { "" };
        refuse(&format!("is not valid: {cause}{hint}"))
    })
}

/// The matches that totals and facets are made of.
#[derive(Default)]
pub(super) struct Counted {
    pub hits: Vec<Hit>,
    pub is_partial: bool,
}

pub(super) struct Scan {
    pub extent: Extent,
    pub blocks: Vec<Block>,
    pub regex: Option<Regex>,
    /// Set by `label:`.
    pub produced: Option<Produced>,
    pub visibility: Visibility,
}

impl Scan {
    /// Up to `wanted` matches beyond `after`. If the tries run out first, also the last id tried.
    fn take(
        &mut self,
        db: &mut Db<'_>,
        condition: &Condition,
        mut after: Id,
        wanted: usize,
        tries: &mut usize,
    ) -> Result<(Vec<Hit>, Option<Id>)> {
        let (mut found, at_once) = (Vec::new(), if self.regex.is_some() { TRIED_AT_ONCE } else { wanted });
        while *tries > 0 {
            let mut hits = db.search_hits(condition, &self.extent, &self.blocks, after, at_once)?;
            let is_last = hits.len() < at_once;
            *tries = tries.saturating_sub(hits.len());
            after = hits.last().map_or(after, |hit| hit.id);
            hits.retain(|hit| self.regex.as_ref().is_none_or(|regex| regex.is_match(&hit.name)));
            if let Some(produced) = &self.produced {
                hits = produced.keep(db, hits)?;
            }
            found.extend(self.visibility.keep_seen(db, hits)?);
            if is_last || found.len() >= wanted {
                found.truncate(wanted);
                return Ok((found, None));
            }
        }
        Ok((found, Some(after)))
    }

    /// If that finds every match, later reads skip the blocks that have none.
    pub fn count(&mut self, db: &mut Db<'_>, condition: &Condition) -> Result<Counted> {
        let mut tries = MOST_TRIED;
        let (mut hits, stopped_at) = self.take(db, condition, 0, MOST_COUNTED + 1, &mut tries)?;
        let is_partial = stopped_at.is_some() || hits.len() > MOST_COUNTED;
        hits.truncate(MOST_COUNTED);
        if !is_partial {
            self.blocks = hits.iter().map(|hit| Block::of(hit.id)).collect();
            self.blocks.dedup();
        }
        Ok(Counted { hits, is_partial })
    }

    /// A page in order of tier and then id, and the next one's token.
    pub fn page(
        &mut self,
        db: &mut Db<'_>,
        tiers: &[Tier],
        pager: &Pager,
    ) -> Result<(Vec<(SearchMatch, Id)>, String)> {
        let cursor = |rank: SearchMatch, id: Id| Cursor { number: id, ..Cursor::text(rank.as_str_name()) };
        let first = tiers.iter().position(|tier| tier.rank.as_str_name() == pager.after.text).unwrap_or(0);
        let (mut found, mut after, mut tries) = (Vec::new(), pager.after.number, MOST_TRIED);
        for tier in &tiers[first..] {
            let wanted = pager.size + 1 - found.len();
            let (hits, stopped_at) = self.take(db, &tier.condition, after, wanted, &mut tries)?;
            found.extend(hits.iter().map(|hit| (tier.rank, hit.id)));
            if let Some(id) = stopped_at {
                return Ok((found, pager.token(Some(cursor(tier.rank, id)))));
            }
            if found.len() > pager.size {
                break;
            }
            after = 0;
        }
        let next = pager.cut(&mut found, |(rank, id)| cursor(*rank, *id));
        Ok((found, next))
    }
}
