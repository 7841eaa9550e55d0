//! What a worker is told in order to reach one bucket: options under the `object_store` crate's
//! keys, and a few of Tarn's own.

use std::path::Path;

use tarn_proto::Properties;

use super::{Cloud, location::BucketName, read_key_file, settings::*};
use crate::{Error, HostPolicy, Result, Setting, Settings, common};

/// Starts each key that `object_store` does not know.
pub const OWN_PREFIX: &str = "tarn_";
/// The worker may use the credentials of its own environment.
pub const AMBIENT: &str = "tarn_ambient";
/// Certificates to trust in place of the system's, as PEM text.
pub const CA_CERT: &str = "tarn_ca_cert";
pub const SKIP_TLS_CHECK: &str = "tarn_skip_tls_check";
/// An OAuth access token for GCS.
pub const BEARER_TOKEN: &str = "tarn_bearer_token";
/// Others than Tarn may have written what the folder holds.
pub const FOREIGN: &str = "tarn_foreign";

const S3_SECRET: &str = "aws_secret_access_key";
const GCS_SECRET: &str = "google_service_account_key";
const AZURE_SECRETS: [(&str, Setting); 3] = [
    ("azure_storage_account_key", AZURE_KEY),
    ("azure_storage_sas_token", AZURE_SAS),
    ("azure_client_secret", AZURE_CLIENT_SECRET),
];

/// Whether the options say who signs in. If not, `object_store` would ask a metadata service.
pub fn have_credentials(cloud: Cloud, options: &Properties) -> bool {
    let has = |key: &str| options.contains_key(key);
    match cloud {
        Cloud::S3 => has(S3_SECRET),
        Cloud::Gcs => has(GCS_SECRET) || has(BEARER_TOKEN),
        Cloud::Azure => AZURE_SECRETS.iter().any(|(key, _)| has(key)),
    }
}

/// Contacts nothing.
pub fn for_bucket(bucket: &BucketName, settings: &Settings, host: &HostPolicy) -> Result<Properties> {
    let cloud = bucket.cloud;
    cloud.check_credentials(settings, host)?;
    let mut options = Options { settings, values: Properties::new() };
    match cloud {
        Cloud::S3 => options.add_s3(bucket)?,
        Cloud::Gcs => options.add_gcs(host)?,
        Cloud::Azure => options.add_azure(bucket)?,
    }
    if !cloud.has_credentials(settings) {
        options.set(AMBIENT, "true");
    }
    // A catalog's TLS settings may be meant for its own server, so they never apply to a public cloud.
    if settings.get(&cloud.endpoint_setting()).is_some() {
        options.copy(CA_CERT, &common::CA_CERT);
        if settings.get(&common::VERIFY_SSL) == Some("false") {
            options.set(SKIP_TLS_CHECK, "true");
        }
    }
    Ok(options.values)
}

struct Options<'a> {
    settings: &'a Settings,
    values: Properties,
}

impl Options<'_> {
    fn set(&mut self, key: &str, value: &str) {
        self.values.insert(key.into(), value.trim().into());
    }

    fn copy(&mut self, key: &str, setting: &Setting) {
        let settings = self.settings;
        if let Some(value) = settings.get(setting) {
            self.set(key, value);
        }
    }

    fn copy_header(&mut self, key: &str, setting: &Setting) -> Result<()> {
        header_value(self.settings, setting)?;
        self.copy(key, setting);
        Ok(())
    }

    fn add_s3(&mut self, bucket: &BucketName) -> Result<()> {
        let settings = self.settings;
        if settings.get(&S3_KEY_ID).is_some() != settings.get(&S3_SECRET_KEY).is_some() {
            return Err(Error::config(format!(
                "`{}` and `{}` go together",
                S3_KEY_ID.key, S3_SECRET_KEY.key
            )));
        }
        let mut endpoint = plain_url(&Cloud::S3.checked_endpoint(settings)?, &S3_ENDPOINT)?;
        if !settings.flag(&S3_PATH_STYLE) {
            endpoint =
                plain_url(&endpoint.replacen("://", &format!("://{}.", bucket.name), 1), &S3_ENDPOINT)?;
            self.set("aws_virtual_hosted_style_request", "true");
        }
        self.set("aws_endpoint", &endpoint);
        self.copy("aws_region", &S3_REGION);
        self.copy(S3_SECRET, &S3_SECRET_KEY);
        self.copy_header("aws_access_key_id", &S3_KEY_ID)?;
        self.copy_header("aws_session_token", &S3_SESSION_TOKEN)
    }

    fn add_gcs(&mut self, host: &HostPolicy) -> Result<()> {
        let settings = self.settings;
        // Always set, or a key could name a server of its own.
        let endpoint = plain_url(&Cloud::Gcs.endpoint(settings), &GCS_ENDPOINT)?;
        self.set("google_base_url", endpoint.trim_end_matches("/storage/v1"));
        self.copy(GCS_SECRET, &GCS_KEY);
        if let Some(path) = settings.get(&GCS_KEY_FILE) {
            self.set(GCS_SECRET, &read_key_file(host, Path::new(path))?);
        }
        self.copy_header(BEARER_TOKEN, &GCS_TOKEN)
    }

    fn add_azure(&mut self, bucket: &BucketName) -> Result<()> {
        let settings = self.settings;
        let account = host_label(settings, &AZURE_ACCOUNT)?;
        if !account.eq_ignore_ascii_case(&bucket.account) {
            return Err(Error::config(format!(
                "{} is not in the catalog's account, {account}",
                bucket.url()
            )));
        }
        self.set("azure_storage_account_name", &bucket.account);
        self.set("azure_storage_endpoint", &plain_url(&Cloud::Azure.endpoint(settings), &AZURE_ENDPOINT)?);
        for (key, setting) in &AZURE_SECRETS {
            self.copy(key, setting);
        }
        if settings.get(&AZURE_CLIENT_SECRET).is_some() {
            // Without both, `object_store` would ignore the secret and use the machine's identity.
            if settings.get(&AZURE_TENANT).is_none() || settings.get(&AZURE_CLIENT_ID).is_none() {
                return Err(Error::config(format!(
                    "`{}` needs `{}` and `{}`",
                    AZURE_CLIENT_SECRET.key, AZURE_TENANT.key, AZURE_CLIENT_ID.key
                )));
            }
            self.copy_header("azure_tenant_id", &AZURE_TENANT)?;
            self.copy("azure_client_id", &AZURE_CLIENT_ID);
            self.set("azure_authority_host", &plain_url(settings.text(&AZURE_AUTHORITY), &AZURE_AUTHORITY)?);
        }
        Ok(())
    }
}

/// A URL that a path can be added to.
fn plain_url(text: &str, setting: &Setting) -> Result<String> {
    let is_plain = |url: &url::Url| {
        url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    let url = url::Url::parse(text.trim()).ok().filter(is_plain).ok_or_else(|| {
        Error::config(format!("`{}` must give a server's URL, without a user or a query", setting.key))
    })?;
    Ok(url.as_str().trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use tarn_proto::CatalogType;

    use super::*;
    use crate::{Case, Provider, Reach, cloud::location::Location};

    static PROVIDER: Provider = Provider {
        name: "lake",
        aliases: &[],
        description: "",
        catalog_type: CatalogType::Relational,
        reach: Reach::OneCatalog,
        case: Case::Sensitive,
        nested_schemas: false,
        settings: SETTINGS,
        schema_capabilities: &[],
        assets: &[],
        listings: &[],
        volatile_properties: &[],
        endpoint: |_| String::new(),
        connect: |_| Err(Error::unsupported("it has only settings")),
    };

    fn options(url: &str, pairs: &[(&str, &str)], is_ambient: bool) -> Result<Properties> {
        let properties = pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        let settings = Settings::resolve(&PROVIDER, &properties).unwrap();
        let host = HostPolicy::new(None, &[], is_ambient).unwrap();
        for_bucket(&Location::parse(url).unwrap().bucket.unwrap(), &settings, &host)
    }

    #[test]
    fn only_the_operator_lets_a_worker_use_its_own_credentials() {
        let account = [("azure-storage-account-name", "acme")];
        for url in ["s3://lake", "gs://lake", "abfss://box@acme.dfs.core.windows.net"] {
            assert!(options(url, &account, false).unwrap_err().message.contains("ambient"));
            assert!(options(url, &account, true).unwrap().contains_key(AMBIENT));
        }
        let keys = [("s3-access-key-id", "id"), ("s3-secret-access-key", "dummy")];
        let own = options("s3://lake", &keys, true).unwrap();
        assert!(have_credentials(Cloud::S3, &own) && !own.contains_key(AMBIENT));
        assert!(options("gs://lake", &keys, false).is_err());
    }

    #[test]
    fn half_of_a_credential_is_refused() {
        assert!(options("s3://lake", &[("s3-access-key-id", "id")], true).is_err());
        let secret = [("azure-storage-account-name", "acme"), ("azure-client-secret", "dummy")];
        let refusal = options("abfss://box@acme.dfs.core.windows.net", &secret, true).unwrap_err();
        assert!(refusal.message.contains("azure-tenant-id"));
    }

    #[test]
    fn a_bucket_can_be_named_in_the_host() {
        let style = [("s3-path-style-access", "false"), ("s3-region", "eu-west-1")];
        let options = options("s3a://lake/a", &style, true).unwrap();
        assert_eq!(options["aws_endpoint"], "https://lake.s3.eu-west-1.amazonaws.com");
    }
}
