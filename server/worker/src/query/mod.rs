//! Planning SQL over a job's relations, and computing them.

mod case_adapter;
mod catalog;
mod condition;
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
    condition::{Condition, check_condition, plan_condition},
    encode::json_texts,
    fetch::{fetch, materialize, materialize_to},
    parquet::open_parquet,
    plan::{check_select, plan_query, plan_sql},
};
