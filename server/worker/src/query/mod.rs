//! Planning SQL over a job's relations, and computing them.

mod case_adapter;
mod catalog;
mod csv_text;
mod encode;
mod fetch;
mod limits;
mod parquet;
mod parquet_table;
mod parse;
mod plan;
mod result_names;
mod spelling;

pub use self::{
    fetch::{fetch, materialize, materialize_to},
    parquet::open_parquet,
    plan::plan_sql,
};
