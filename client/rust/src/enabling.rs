//! Enabling a label's taps in order.

use tarn_proto::{EnableLabelRequest, EnableOrder, GetEnableOrderRequest, Run};

use crate::{Client, Result};

impl Client {
    /// Takes a label's own name, here and below.
    pub async fn enable_order(&self, label: &str) -> Result<EnableOrder> {
        let request = GetEnableOrderRequest { name: self.label_name(label) };
        Ok(self.enablings().get_enable_order(request).await?.into_inner())
    }

    /// Queues the job with the default settings. [`Self::follow_run`] follows it.
    pub async fn enable_label(&self, label: &str) -> Result<Run> {
        let request = EnableLabelRequest { name: self.label_name(label), ..EnableLabelRequest::default() };
        Ok(self.enablings().enable_label(request).await?.into_inner())
    }
}
