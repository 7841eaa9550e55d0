//! The clouds that one catalog's settings reach.

use std::sync::{Arc, OnceLock};

use tarn_connector::{Error, HostPolicy, Result, Settings};

use super::{Cloud, Service, connect};
use crate::location::BucketName;

pub struct Services {
    settings: Settings,
    host: Arc<HostPolicy>,
    /// By [`Cloud`]. A cloud that is never used needs no credentials.
    slots: [OnceLock<Arc<dyn Service>>; 3],
}

impl Services {
    pub fn new(settings: Settings, host: Arc<HostPolicy>) -> Self {
        Self { settings, host, slots: Default::default() }
    }

    pub fn of_cloud(&self, cloud: Cloud) -> Result<Arc<dyn Service>> {
        let slot = &self.slots[cloud as usize];
        if let Some(service) = slot.get() {
            return Ok(service.clone());
        }
        let service = connect(cloud, &self.settings, &self.host)?;
        Ok(slot.get_or_init(|| service).clone())
    }

    pub fn of_bucket(&self, bucket: &BucketName) -> Result<Arc<dyn Service>> {
        let service = self.of_cloud(bucket.cloud)?;
        if service.account() != bucket.account {
            return Err(Error::config(format!(
                "{} is not in the catalog's account, {}",
                bucket.url(),
                service.account()
            )));
        }
        Ok(service)
    }
}
