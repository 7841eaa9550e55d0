//! The full-text index: FTS5 on SQLite, and a GIN index of `tsvector`s on PostgreSQL.
//!
//! Both gather every match of a prefix before they return the first, and GIN does so for any term.
//! So ids are grouped in blocks, and a term is stored behind the number of its asset's block. A
//! search goes block by block until it has enough, and a common term costs one block's matches.

use std::collections::BTreeSet;

use diesel::{
    prelude::*,
    sql_types::{Array, BigInt, Integer, Text},
};

use crate::{Id, Result, Tx, db::Db};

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

/// What an asset is found by.
pub struct Document {
    pub id: Id,
    pub metalake_id: Id,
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

/// What a document's terms must satisfy. No list may be empty.
#[derive(Clone, Debug)]
pub enum Condition {
    Term(String),
    Prefix(String),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// The first and not the second.
    Without(Box<Condition>, Box<Condition>),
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
    fn spell(&self, condition: &Condition, block: Block) -> String {
        let quoted = |term: &str| {
            let term = term.replace(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric(), "");
            format!("{quote}{}{term}{quote}", block.0, quote = self.quote)
        };
        let joined = |parts: &[Condition], operator: &str| {
            let parts: Vec<String> = parts.iter().map(|part| self.spell(part, block)).collect();
            format!("({})", parts.join(operator))
        };
        match condition {
            Condition::Term(term) => quoted(term),
            Condition::Prefix(start) => quoted(start) + self.prefix,
            Condition::All(parts) => joined(parts, self.and),
            Condition::Any(parts) => joined(parts, self.or),
            Condition::Without(kept, dropped) => {
                format!("({}{}{})", self.spell(kept, block), self.and_not, self.spell(dropped, block))
            }
        }
    }
}

/// Which assets a search may find. It applies before anything is counted or cut to a page.
pub struct Visibility {
    pub metalake_id: Id,
    pub hidden_catalogs: Vec<Id>,
}

impl Visibility {
    /// A condition on a row of `objects`.
    fn sql(&self) -> String {
        let mut sql = format!("objects.metalake_id = {}", self.metalake_id);
        if !self.hidden_catalogs.is_empty() {
            let ids: Vec<String> = self.hidden_catalogs.iter().map(Id::to_string).collect();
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
    #[diesel(sql_type = Integer)]
    pub kind: i32,
    #[diesel(sql_type = Text)]
    pub name: String,
}

const HIT_COLUMNS: &str = "objects.id AS id, objects.catalog_id AS catalog_id, objects.kind AS kind, \
                           objects.name AS name";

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
        let mut rows: Vec<TermsRow> = documents.iter().map(Document::row).collect();
        // FTS5 starts a new segment whenever an id is lower than the last.
        rows.sort_unstable_by_key(|row| row.rowid);
        insert_rows!(self, search_terms::table, rows)
    }

    pub fn delete_documents(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(search_terms::table.filter(search_terms::rowid.eq_any(ids)))
            .execute(c))
        .map(drop)
    }

    /// The ids are of objects or metalakes.
    pub fn purge_search(&mut self, ids: &[Id]) -> Result<()> {
        self.delete_documents(ids)?;
        on_db!(self, |c| diesel::delete(search_blocks::table.filter(search_blocks::metalake_id.eq_any(ids)))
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

    /// The first matches beyond `after`, in order of id. The blocks must be in order.
    pub fn search_hits(
        &mut self,
        condition: &Condition,
        visibility: &Visibility,
        blocks: &[Block],
        after: Id,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let blocks = &blocks[blocks.partition_point(|block| *block < Block::of(after))..];
        let visible = visibility.sql();
        match &mut self.db {
            Db::Sqlite(connection) => {
                let mut hits = Vec::new();
                for block in blocks {
                    let sql = format!(
                        "SELECT {HIT_COLUMNS}
                         FROM search_terms CROSS JOIN objects ON objects.id = search_terms.rowid
                         WHERE search_terms MATCH ? AND search_terms.rowid > {after} AND {visible}
                         ORDER BY search_terms.rowid LIMIT {}",
                        limit - hits.len()
                    );
                    let query = diesel::sql_query(sql).bind::<Text, _>(FTS5.spell(condition, *block));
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
                         SELECT {HIT_COLUMNS} FROM objects WHERE objects.id = matched.id AND {visible} OFFSET 0
                     ) AS hit
                     LIMIT {limit}"
                );
                let queries: Vec<String> =
                    blocks.iter().map(|block| TSQUERY.spell(condition, *block)).collect();
                Ok(diesel::sql_query(sql).bind::<Array<Text>, _>(queries).load::<Hit>(connection)?)
            }
        }
    }
}
