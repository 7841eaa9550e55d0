//! Exporting and restoring labels.

use tarn_proto::{ExportLabelRequest, ExportLabelResponse, RestoreLabelRequest, RestoreLabelResponse};

use crate::{Client, Error, Result, Violation};

/// The reason of a restore that is refused for names that are taken.
const NAMES_TAKEN: &str = "NAMES_TAKEN";

impl Client {
    /// Takes a label's own name.
    pub async fn export_label(&self, label: &str) -> Result<ExportLabelResponse> {
        let request = ExportLabelRequest { name: self.label_name(label) };
        Ok(self.archives().export_label(request).await?.into_inner())
    }

    /// Restores into this client's metalake. If names are taken, the error has a violation for every one of
    /// them, which is more than the server's own error has room for.
    pub async fn restore_label(&self, request: RestoreLabelRequest) -> Result<RestoreLabelResponse> {
        let (mut service, request) =
            (self.archives(), RestoreLabelRequest { parent: self.metalake_name(), ..request });
        let mut error = match service.restore_label(request.clone()).await {
            Ok(reply) => return Ok(reply.into_inner()),
            Err(status) => Error::from(status),
        };
        if error.reason == NAMES_TAKEN
            && let Ok(checked) =
                service.restore_label(RestoreLabelRequest { validate_only: true, ..request }).await
        {
            let violation = |description: String| Violation { field: "archive".into(), description };
            error.violations = checked.into_inner().clashes.into_iter().map(violation).collect();
        }
        Err(error)
    }
}
