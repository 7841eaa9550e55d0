//! The one place that names concrete connectors.

use tarn_connector::Provider;

pub static ALL: &[&Provider] = &[
    &tarn_unitycatalog::PROVIDER,
    &tarn_hive::PROVIDER,
    &tarn_iceberg::PROVIDER,
    &tarn_postgres::PROVIDER,
    &tarn_mysql::PROVIDER,
    &tarn_sqlite::PROVIDER,
    &tarn_kafka::PROVIDER,
    &tarn_storage::FILESET,
    &tarn_held::MODEL,
    &tarn_held::MANAGED,
    &tarn_storage::S3,
    &tarn_storage::GCS,
    &tarn_storage::AZURE_BLOB,
];
