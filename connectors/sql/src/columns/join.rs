//! What a join compares, and which columns it leaves in which order.

use sqlparser::ast::{JoinConstraint, JoinOperator};

use super::{
    scope::{Column, Input, Relation, Scope},
    tracer::{Name, Result, Tracer},
};
use crate::{Dialect, Error};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    InnerOrLeft,
    Right,
    Full,
    /// Semi and anti joins, in which the other side only filters.
    OnlyLeft,
    OnlyRight,
}

fn classify(operator: &JoinOperator) -> Result<(Kind, &JoinConstraint)> {
    use JoinOperator as Op;
    Ok(match operator {
        Op::Join(on)
        | Op::Inner(on)
        | Op::Left(on)
        | Op::LeftOuter(on)
        | Op::CrossJoin(on)
        | Op::StraightJoin(on) => (Kind::InnerOrLeft, on),
        Op::Right(on) | Op::RightOuter(on) => (Kind::Right, on),
        Op::FullOuter(on) => (Kind::Full, on),
        Op::Semi(on) | Op::LeftSemi(on) | Op::Anti(on) | Op::LeftAnti(on) => (Kind::OnlyLeft, on),
        Op::RightSemi(on) | Op::RightAnti(on) => (Kind::OnlyRight, on),
        _ => return Err(Error::Untraceable("this kind of join")),
    })
}

impl Tracer<'_> {
    pub fn join(
        &mut self,
        left: Input,
        right: Input,
        operator: &JoinOperator,
        outer: &Scope<'_>,
    ) -> Result<Input> {
        let (kind, constraint) = classify(operator)?;
        let names = self.shared_names(&left, &right, constraint)?;
        let mut shared = Vec::new();
        for &name in &names {
            let (from_left, from_right) =
                (self.column(&left.columns, name)?, self.column(&right.columns, name)?);
            self.mention(&from_left)?;
            self.mention(&from_right)?;
            let mut sources = if kind == Kind::Right { from_right.clone() } else { from_left };
            if kind == Kind::Full {
                self.merge(&mut sources, &from_right)?;
            }
            shared.push(Column::named(name, sources));
        }

        let (left_relations, left_columns) = (left.relations.len(), left.columns.len());
        let mut both = left;
        both.append(right);
        match constraint {
            JoinConstraint::On(condition) => {
                self.sources_in(condition, &Scope::new(&both, Some(outer)))?;
            }
            JoinConstraint::UsingAlias(_, alias) => {
                let qualifier = vec![self.name(alias)?];
                both.relations.push(Relation { qualifier, columns: shared.clone(), ..Relation::default() });
            }
            _ => {}
        }

        match kind {
            Kind::OnlyLeft => {
                both.relations.truncate(left_relations);
                both.columns.truncate(left_columns);
            }
            Kind::OnlyRight => {
                both.relations.drain(..left_relations);
                both.columns.drain(..left_columns);
            }
            _ if shared.is_empty() => {}
            _ => {
                let mut right = both.columns.split_off(left_columns);
                right.retain(|column| !column.is_among(&names));
                both.columns = arrange(self.dialect, kind, shared, both.columns, right);
            }
        }
        Ok(both)
    }

    fn shared_names(
        &mut self,
        left: &Input,
        right: &Input,
        constraint: &JoinConstraint,
    ) -> Result<Vec<Name>> {
        match constraint {
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                self.names(names.iter().filter_map(|name| name.0.last()?.as_ident()))
            }
            JoinConstraint::Natural => {
                self.scan(left.columns.len().saturating_mul(right.columns.len()))?;
                let names = left.columns.iter().filter_map(|column| column.name);
                Ok(names.filter(|&name| right.columns.iter().any(|column| column.is(name))).collect())
            }
            JoinConstraint::On(_) | JoinConstraint::None => Ok(Vec::new()),
        }
    }
}

/// The order of `*` after `USING`. `right` has already lost its copies of the shared columns.
fn arrange(
    dialect: Dialect,
    kind: Kind,
    shared: Vec<Column>,
    mut left: Vec<Column>,
    right: Vec<Column>,
) -> Vec<Column> {
    let merged =
        |column: &Column| column.name.and_then(|name| shared.iter().position(|other| other.is(name)));
    if dialect == Dialect::Sqlite {
        for column in &mut left {
            if let Some(position) = merged(column) {
                column.sources = shared[position].sources.clone();
            }
        }
        return [left, right].concat();
    }
    left.retain(|column| merged(column).is_none());
    // MySQL turns a right join into a left one first.
    if dialect == Dialect::MySql && kind == Kind::Right {
        [shared, right, left].concat()
    } else {
        [shared, left, right].concat()
    }
}
