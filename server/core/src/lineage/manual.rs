//! Edges that people add.

use prost::Message;
use tarn_proto::{ColumnEdge, CreateEdgeRequest, DeleteEdgeRequest, Edge, Privilege};
use tarn_store::{Object, lineage::StatedEdge};

use super::{
    check_has_lineage,
    graph::{Graph, Links, SOURCE_OF, is_present},
    link::Link,
    shape::load_shapes,
    statement::{Pair, Statement},
};
use crate::{
    Caller, Code, Core, Error, Result,
    access::Places,
    db::Db,
    index::{BUCKET, FullNames},
};

const MOST_PAIRS: usize = 10_000;
const LARGEST_BODY: usize = 2 << 20;

struct Ends {
    metalake: String,
    from: Object,
    to: Object,
}

fn too_many_columns() -> Error {
    let problem =
        format!("an edge may have at most {MOST_PAIRS} pairs of columns, in {} MiB", LARGEST_BODY >> 20);
    Error::invalid("columns", problem)
}

impl Ends {
    /// The caller must see both, and may annotate the downstream one.
    fn find(db: &mut Db<'_>, caller: &Caller, from: &str, to: &str) -> Result<Self> {
        let (metalake, from) = db.locate(caller, from)?;
        let (_, to) = db.locate(caller, to)?;
        let (place, name) = (Places::default().of(db, &to)?, FullNames::default().of(db, &to)?);
        db.rights(caller, to.metalake_id)?.require(Privilege::Annotate, &place, &name)?;
        check_has_lineage("from", &from)?;
        check_has_lineage("to", &to)?;
        if to.metalake_id != metalake.id {
            return Err(Error::invalid("to", "both ends of an edge must be in the same metalake"));
        }
        Ok(Self { metalake: metalake.name, from, to })
    }

    fn check(&self, db: &mut Db<'_>) -> Result<()> {
        if self.from.id == self.to.id {
            return Err(Error::invalid("to", "an edge cannot lead from an asset to itself"));
        }
        if self.to.kind == BUCKET {
            return Err(Error::invalid("to", "an edge cannot lead to a bucket; name what is stored in it"));
        }
        match [&self.from, &self.to].into_iter().find(|end| !is_present(end)) {
            Some(absent) => {
                let name = FullNames::default().of(db, absent)?;
                let message = format!("{name} is not in the index; `tarn explain` says why");
                Err(Error::new(Code::NotFound, "NOT_INDEXED", message))
            }
            None => Ok(()),
        }
    }

    /// Without columns.
    fn row(&self) -> StatedEdge {
        StatedEdge {
            owner_id: self.to.id,
            edge_type: SOURCE_OF,
            edge_key: self.from.id,
            metalake_id: self.to.metalake_id,
            target_id: self.from.id,
            body: Vec::new(),
        }
    }

    fn pairs(&self, db: &mut Db<'_>, columns: &[ColumnEdge]) -> Result<Vec<Pair>> {
        if columns.len() > MOST_PAIRS {
            return Err(too_many_columns());
        }
        let shapes = load_shapes(db, &[self.from.id, self.to.id])?;
        let find = |end: &Object, name: &str| shapes[&end.id].require(end, "columns", name);
        let pair = |given: &ColumnEdge| -> Result<Pair> {
            Ok(Pair { target: find(&self.from, &given.from)?, owner: find(&self.to, &given.to)? })
        };
        columns.iter().map(pair).collect()
    }
}

impl Core {
    pub async fn create_edge(&self, caller: Caller, request: CreateEdgeRequest) -> Result<Edge> {
        self.write(move |db| {
            let ends = Ends::find(db, &caller, &request.from, &request.to)?;
            ends.check(db)?;
            let mut row = db.stated_edge(ends.row().key())?.unwrap_or_else(|| ends.row());
            let mut statement = Statement::decode(row.body.as_slice())?;
            statement.pairs.extend(ends.pairs(db, &request.columns)?);
            statement.drop_repeats();
            row.body = statement.encode_to_vec();
            if statement.pairs.len() > MOST_PAIRS || row.body.len() > LARGEST_BODY {
                return Err(too_many_columns());
            }
            db.put_stated_edges(std::slice::from_ref(&row))?;

            let rights = db.rights(&caller, ends.to.metalake_id)?;
            let mut graph = Graph::around(db, &rights, &ends.to)?;
            graph.load(db, [ends.from.id])?;
            let edges = graph.edges(db, &ends.metalake, &Links::from([Link::stated(&row)?]))?;
            Ok(edges.into_iter().next().unwrap_or_default())
        })
        .await
    }

    pub async fn delete_edge(&self, caller: Caller, request: DeleteEdgeRequest) -> Result<()> {
        self.write(move |db| {
            let ends = Ends::find(db, &caller, &request.from, &request.to)?;
            if db.delete_stated_edge(ends.row().key())? {
                return Ok(());
            }
            let mut names = FullNames::default();
            let (from, to) = (names.of(db, &ends.from)?, names.of(db, &ends.to)?);
            Err(Error::not_found("a manual edge", &format!("from {from} to {to}")))
        })
        .await
    }
}
