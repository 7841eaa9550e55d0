//! Finding a column in a Parquet file whatever its case. A metastore keeps names in lower case and
//! Spark's files do not, and DataFusion would take such a column for missing, and read NULLs.

use std::sync::Arc;

use deltalake::{
    arrow::datatypes::{Field, FieldRef, Schema, SchemaRef},
    datafusion::{
        common::tree_node::{Transformed, TreeNode},
        error::Result,
        physical_expr::{PhysicalExpr, expressions::Column},
        physical_expr_adapter::{
            DefaultPhysicalExprAdapterFactory, PhysicalExprAdapter, PhysicalExprAdapterFactory,
        },
    },
};

use crate::delta::position;

/// The field that is spelled so, or else one that differs in case alone.
pub fn field_named<'a>(schema: &'a Schema, name: &str) -> Option<&'a FieldRef> {
    position(schema.fields(), name).map(|index| &schema.fields()[index])
}

#[derive(Debug)]
pub struct AnyCase;

impl PhysicalExprAdapterFactory for AnyCase {
    fn create(&self, declared: SchemaRef, in_file: SchemaRef) -> Result<Arc<dyn PhysicalExprAdapter>> {
        let respell = |field: &FieldRef| {
            let name = field_named(&in_file, field.name()).unwrap_or(field).name();
            Field::clone(field).with_name(name)
        };
        let respelled = Arc::new(Schema::new(declared.fields().iter().map(respell).collect::<Vec<_>>()));
        let inner = DefaultPhysicalExprAdapterFactory.create(respelled.clone(), in_file)?;
        Ok(Arc::new(Respeller { declared, respelled, inner }))
    }
}

#[derive(Debug)]
struct Respeller {
    declared: SchemaRef,
    /// The same fields, as one file spells them.
    respelled: SchemaRef,
    inner: Arc<dyn PhysicalExprAdapter>,
}

impl PhysicalExprAdapter for Respeller {
    fn rewrite(&self, expr: Arc<dyn PhysicalExpr>) -> Result<Arc<dyn PhysicalExpr>> {
        let respelled = expr.transform(|expr| {
            let name = expr.downcast_ref::<Column>().map(Column::name);
            let Some((index, _)) = name.and_then(|name| self.declared.column_with_name(name)) else {
                return Ok(Transformed::no(expr));
            };
            let column: Arc<dyn PhysicalExpr> =
                Arc::new(Column::new(self.respelled.field(index).name(), index));
            Ok(Transformed::yes(column))
        })?;
        self.inner.rewrite(respelled.data)
    }
}
