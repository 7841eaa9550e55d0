//! A metalake at a glance.

use tarn_proto::{GetOverviewRequest, Overview};

use crate::{Client, Result};

impl Client {
    pub async fn get_overview(&self) -> Result<Overview> {
        let request = GetOverviewRequest { name: format!("{}/overview", self.metalake_name()) };
        Ok(self.overviews().get_overview(request).await?.into_inner())
    }
}
