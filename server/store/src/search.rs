//! The full-text index: FTS5 on SQLite, and a GIN index of `tsvector`s on PostgreSQL.
//!
//! Both gather every match of a prefix before they return the first, and GIN does so for any term.
//! So ids are grouped in blocks, and a term is stored behind the number of its asset's block. A
//! search goes block by block until it has enough, and a common term costs one block's matches.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use diesel::{
    prelude::*,
    sql_types::{Array, BigInt, Integer, Text},
};

use crate::{Id, Result, Tx, attachments::BY_PERSON, db::Db, prepared::Keyed};

/// Stored terms depend on it.
const IDS_PER_BLOCK: Id = 16_384;

diesel::table! {
    search_terms (rowid) {
        rowid -> BigInt,
        terms -> Text,
    }
}

diesel::table! {
    search_blocks (metalake_id, block) {
        metalake_id -> BigInt,
        block -> BigInt,
    }
}

diesel::table! {
    search_scopes (scope_id, block, kind) {
        scope_id -> BigInt,
        block -> BigInt,
        kind -> Integer,
    }
}

#[derive(Insertable)]
#[diesel(table_name = search_terms, treat_none_as_default_value = false)]
struct TermsRow {
    rowid: Id,
    terms: String,
}

/// A range of ids that is searched in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(i64);

impl Block {
    pub fn of(id: Id) -> Self {
        Self(id / IDS_PER_BLOCK)
    }
}

/// A block in which a scope has had assets of a kind.
pub struct Presence {
    pub scope_id: Id,
    pub block: Block,
    pub kind: i32,
}

/// What an asset is found by.
pub struct Document {
    pub id: Id,
    pub metalake_id: Id,
    pub kind: i32,
    /// The ids of what holds it.
    pub scopes: Vec<Id>,
    /// Parted by spaces. Each starts with a letter, and has no ASCII but digits and small letters.
    pub terms: String,
}

impl Document {
    fn row(&self) -> TermsRow {
        let block = Block::of(self.id).0.to_string();
        let mut terms = String::with_capacity(self.terms.len() * 3 / 2);
        for term in self.terms.split_ascii_whitespace() {
            if !terms.is_empty() {
                terms.push(' ');
            }
            terms.push_str(&block);
            terms.push_str(term);
        }
        TermsRow { rowid: self.id, terms }
    }
}

/// What a document's terms must satisfy. An empty list matches nothing.
#[derive(Clone, Debug)]
pub enum Condition {
    Term(String),
    Prefix(String),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// The first and not the second.
    Without(Box<Condition>, Box<Condition>),
    /// A condition for each block. Nothing matches in the others, so they are not read.
    ByBlock(Arc<BTreeMap<Block, Condition>>),
}

/// How one database spells a condition.
struct Syntax {
    quote: char,
    prefix: &'static str,
    and: &'static str,
    or: &'static str,
    and_not: &'static str,
}

const FTS5: Syntax = Syntax { quote: '"', prefix: "*", and: " AND ", or: " OR ", and_not: " NOT " };
const TSQUERY: Syntax = Syntax { quote: '\'', prefix: ":*", and: " & ", or: " | ", and_not: " & !" };

impl Syntax {
    /// Gives nothing if nothing in the block can match.
    fn spell(&self, condition: &Condition, block: Block) -> Option<String> {
        let quoted = |term: &str| {
            let term = term.replace(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric(), "");
            format!("{quote}{}{term}{quote}", block.0, quote = self.quote)
        };
        let joined = |parts: Vec<String>, operator: &str| {
            (!parts.is_empty()).then(|| format!("({})", parts.join(operator)))
        };
        let spell = |part: &Condition| self.spell(part, block);
        match condition {
            Condition::Term(term) => Some(quoted(term)),
            Condition::Prefix(start) => Some(quoted(start) + self.prefix),
            Condition::All(parts) => joined(parts.iter().map(spell).collect::<Option<Vec<_>>>()?, self.and),
            Condition::Any(parts) => joined(parts.iter().filter_map(spell).collect(), self.or),
            Condition::Without(kept, dropped) => {
                let kept = self.spell(kept, block)?;
                Some(match self.spell(dropped, block) {
                    Some(dropped) => format!("({kept}{}{dropped})", self.and_not),
                    None => kept,
                })
            }
            Condition::ByBlock(conditions) => spell(conditions.get(&block)?),
        }
    }
}

/// Where a search looks, whoever asks.
pub struct Extent {
    pub metalake_id: Id,
    pub disabled_catalogs: Vec<Id>,
}

impl Extent {
    /// A condition on a row of `objects`.
    fn sql(&self) -> String {
        let mut sql = format!("objects.metalake_id = {}", self.metalake_id);
        if !self.disabled_catalogs.is_empty() {
            let ids: Vec<String> = self.disabled_catalogs.iter().map(Id::to_string).collect();
            sql += &format!(" AND objects.catalog_id NOT IN ({})", ids.join(", "));
        }
        sql
    }
}

/// As much of a matching asset as it takes to filter and count it.
#[derive(Clone, Debug, QueryableByName)]
pub struct Hit {
    #[diesel(sql_type = BigInt)]
    pub id: Id,
    #[diesel(sql_type = BigInt)]
    pub catalog_id: Id,
    #[diesel(sql_type = BigInt)]
    pub parent_id: Id,
    #[diesel(sql_type = Integer)]
    pub kind: i32,
    #[diesel(sql_type = Text)]
    pub name: String,
}

#[derive(QueryableByName)]
struct Marked {
    #[diesel(sql_type = BigInt)]
    id: Id,
}

const HIT_COLUMNS: &str = "objects.id AS id, objects.catalog_id AS catalog_id, objects.kind AS kind, \
                           objects.parent_id AS parent_id, objects.name AS name";

impl Tx {
    /// None of them may be in the index already.
    pub fn insert_documents(&mut self, documents: &[Document]) -> Result<()> {
        let blocks: BTreeSet<(Id, Block)> =
            documents.iter().map(|document| (document.metalake_id, Block::of(document.id))).collect();
        for (metalake_id, block) in blocks {
            let values = (search_blocks::metalake_id.eq(metalake_id), search_blocks::block.eq(block.0));
            on_db!(self, |c| diesel::insert_into(search_blocks::table)
                .values(values)
                .on_conflict_do_nothing()
                .execute(c))?;
        }
        self.note_scopes(documents)?;
        let mut rows: Vec<TermsRow> = documents.iter().map(Document::row).collect();
        // FTS5 starts a new segment whenever an id is lower than the last.
        rows.sort_unstable_by_key(|row| row.rowid);
        insert_rows!(self, search_terms::table, rows)
    }

    fn note_scopes(&mut self, documents: &[Document]) -> Result<()> {
        let mut rows = BTreeSet::new();
        for document in documents {
            rows.extend(document.scopes.iter().map(|id| (*id, Block::of(document.id).0, document.kind)));
        }
        if rows.is_empty() {
            return Ok(());
        }
        // One round trip, and one row to a statement: see `insert_rows`.
        let insert = |(id, block, kind)| {
            format!(
                "INSERT INTO search_scopes (scope_id, block, kind) VALUES ({id}, {block}, {kind}) \
                 ON CONFLICT DO NOTHING;"
            )
        };
        self.execute(&rows.into_iter().map(insert).collect::<String>())
    }

    pub fn delete_documents(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(search_terms::table.filter(search_terms::rowid.among(ids)))
            .execute(c))
        .map(drop)
    }

    /// The ids are of objects or metalakes.
    pub fn purge_search(&mut self, ids: &[Id]) -> Result<()> {
        self.delete_documents(ids)?;
        on_db!(self, |c| diesel::delete(search_scopes::table.filter(search_scopes::scope_id.among(ids)))
            .execute(c))?;
        on_db!(self, |c| diesel::delete(search_blocks::table.filter(search_blocks::metalake_id.among(ids)))
            .execute(c))
        .map(drop)
    }

    /// In order.
    pub fn blocks_of_metalake(&mut self, metalake_id: Id) -> Result<Vec<Block>> {
        let numbers = on_db!(self, |c| search_blocks::table
            .filter(search_blocks::metalake_id.eq(metalake_id))
            .select(search_blocks::block)
            .order(search_blocks::block)
            .load::<i64>(c))?;
        Ok(numbers.into_iter().map(Block).collect())
    }

    pub fn presences(&mut self, scope_ids: &[Id]) -> Result<Vec<Presence>> {
        let rows = on_db!(self, |c| search_scopes::table
            .filter(search_scopes::scope_id.among(scope_ids))
            .load::<(Id, i64, i32)>(c))?;
        let presence = |(scope_id, block, kind)| Presence { scope_id, block: Block(block), kind };
        Ok(rows.into_iter().map(presence).collect())
    }

    /// The objects of either kind that people have put one of these marks on. There must be a mark.
    pub fn marked_by_people(&mut self, mark_ids: &[Id], [one, other]: [i32; 2]) -> Result<Vec<Id>> {
        let mark_ids: Vec<String> = mark_ids.iter().map(Id::to_string).collect();
        let sql = format!(
            "SELECT objects.id AS id FROM attachments CROSS JOIN objects
             WHERE attachments.ingestion_id = {BY_PERSON} AND attachments.mark_id IN ({})
                 AND objects.id = attachments.object_id AND objects.kind IN ({one}, {other})",
            mark_ids.join(", ")
        );
        let rows = on_db!(self, |c| diesel::sql_query(sql).load::<Marked>(c))?;
        Ok(rows.into_iter().map(|row| row.id).collect())
    }

    /// The first matches beyond `after`, in order of id. The blocks must be in order.
    pub fn search_hits(
        &mut self,
        condition: &Condition,
        extent: &Extent,
        blocks: &[Block],
        after: Id,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let blocks = &blocks[blocks.partition_point(|block| *block < Block::of(after))..];
        let within = extent.sql();
        match &mut self.db {
            Db::Sqlite(connection) => {
                let mut hits = Vec::new();
                for terms in blocks.iter().filter_map(|block| FTS5.spell(condition, *block)) {
                    let sql = format!(
                        "SELECT {HIT_COLUMNS}
                         FROM search_terms CROSS JOIN objects ON objects.id = search_terms.rowid
                         WHERE search_terms MATCH ? AND search_terms.rowid > {after} AND {within}
                         ORDER BY search_terms.rowid LIMIT {}",
                        limit - hits.len()
                    );
                    let query = diesel::sql_query(sql).bind::<Text, _>(terms);
                    hits.extend(query.load::<Hit>(connection)?);
                    if hits.len() == limit {
                        break;
                    }
                }
                Ok(hits)
            }
            Db::Postgres { connection, .. } => {
                // `+ 0` and `OFFSET 0` leave the planner only nested loops over the GIN index. They
                // keep the order, and stop at the limit, where an outer ORDER BY would read every block.
                let sql = format!(
                    "SELECT hit.* FROM unnest($1) AS blocks (query),
                     LATERAL (
                         SELECT rowid + 0 AS id FROM search_terms
                         WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ blocks.query::tsquery
                             AND rowid + 0 > {after}
                         ORDER BY 1
                     ) AS matched,
                     LATERAL (
                         SELECT {HIT_COLUMNS} FROM objects WHERE objects.id = matched.id AND {within} OFFSET 0
                     ) AS hit
                     LIMIT {limit}"
                );
                let queries: Vec<String> =
                    blocks.iter().filter_map(|block| TSQUERY.spell(condition, *block)).collect();
                if queries.is_empty() {
                    return Ok(Vec::new());
                }
                Ok(diesel::sql_query(sql).bind::<Array<Text>, _>(queries).load::<Hit>(connection)?)
            }
        }
    }
}
