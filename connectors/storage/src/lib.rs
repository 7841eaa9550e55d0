//! Filesets on local disk, S3, GCS and Azure, and those clouds' buckets as sources for an ingestion.

mod buckets;
mod cloud;
mod fileset;
mod reader;
mod settings;

pub use reader::FileReader;
use tarn_connector::{Case, Provider, Reach, cloud::location, common};
use tarn_proto::{
    AssetKind::{Bucket, Fileset},
    Capability::{Create, Drop, ListFiles, Rename, SetComment, SetProperties},
    CatalogType,
};

use crate::{cloud::Cloud, settings::*};

const ENDPOINT_ALIASES: &[&str] = &["uri", "url"];

pub static FILESET: Provider = Provider {
    name: "fileset",
    aliases: &["hadoop"],
    description: "Folders of files on the server's disk, S3, GCS or Azure. Tarn holds their metadata.",
    catalog_type: CatalogType::Fileset,
    reach: Reach::OneCatalog,
    case: Case::Sensitive,
    nested_schemas: false,
    settings: &[
        common::LOCATION,
        S3_ENDPOINT,
        S3_REGION,
        S3_KEY_ID,
        S3_SECRET_KEY,
        S3_SESSION_TOKEN,
        S3_PATH_STYLE,
        GCS_ENDPOINT,
        GCS_KEY,
        GCS_KEY_FILE,
        GCS_TOKEN,
        AZURE_ACCOUNT,
        AZURE_ENDPOINT,
        AZURE_KEY,
        AZURE_SAS,
        AZURE_TENANT,
        AZURE_CLIENT_ID,
        AZURE_CLIENT_SECRET,
        AZURE_AUTHORITY,
        common::VERIFY_SSL,
        common::CA_CERT,
    ],
    schema_capabilities: &[Create, SetProperties, Drop],
    assets: &[(Fileset, &[Create, Drop, Rename, SetComment, SetProperties, ListFiles])],
    listings: &[&[Fileset]],
    volatile_properties: &[],
    // The catalog itself is in Tarn, wherever its files are.
    endpoint: |_| String::new(),
    connect: fileset::connect,
};

pub static S3: Provider = Provider {
    name: "s3",
    aliases: &[],
    description: "The buckets of Amazon S3, or of a server that speaks its API.",
    catalog_type: CatalogType::Unspecified,
    reach: Reach::Buckets,
    case: Case::Sensitive,
    nested_schemas: false,
    settings: &[
        S3_ENDPOINT.aliases(ENDPOINT_ALIASES),
        S3_REGION,
        S3_KEY_ID,
        S3_SECRET_KEY,
        S3_SESSION_TOKEN,
        S3_PATH_STYLE,
        common::VERIFY_SSL,
        common::CA_CERT,
    ],
    schema_capabilities: &[],
    assets: &[(Bucket, &[])],
    listings: &[],
    volatile_properties: &[],
    endpoint: |settings| tarn_http::endpoint_of(&Cloud::S3.endpoint(settings)),
    connect: |context| buckets::connect(Cloud::S3, context),
};

pub static GCS: Provider = Provider {
    name: "gcs",
    description: "The buckets of one project in Google Cloud Storage.",
    settings: &[
        GCS_PROJECT,
        GCS_ENDPOINT.aliases(ENDPOINT_ALIASES),
        GCS_KEY,
        GCS_KEY_FILE,
        GCS_TOKEN,
        common::VERIFY_SSL,
        common::CA_CERT,
    ],
    endpoint: |settings| {
        let server = tarn_http::endpoint_of(&Cloud::Gcs.endpoint(settings));
        format!("{server}/projects/{}", settings.text(&GCS_PROJECT).trim())
    },
    connect: |context| buckets::connect(Cloud::Gcs, context),
    ..S3
};

pub static AZURE_BLOB: Provider = Provider {
    name: "azureblob",
    description: "The containers of one Azure storage account.",
    settings: &[
        AZURE_ACCOUNT.required(),
        AZURE_ENDPOINT.aliases(ENDPOINT_ALIASES),
        AZURE_KEY,
        AZURE_SAS,
        AZURE_TENANT,
        AZURE_CLIENT_ID,
        AZURE_CLIENT_SECRET,
        AZURE_AUTHORITY,
        common::VERIFY_SSL,
        common::CA_CERT,
    ],
    endpoint: |settings| tarn_http::endpoint_of(&Cloud::Azure.endpoint(settings)),
    connect: |context| buckets::connect(Cloud::Azure, context),
    ..S3
};
