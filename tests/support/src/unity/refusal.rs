//! The API's errors, with each flavor's statuses and codes.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::json;

use super::{
    Flavor::{self, Databricks, OpenSource},
    kind::Kind,
};

pub struct Refusal {
    status: u16,
    code: &'static str,
    message: String,
}

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(flavor: Flavor, message: impl Into<String>) -> Self {
        let code = if flavor == OpenSource { "INVALID_ARGUMENT" } else { "INVALID_PARAMETER_VALUE" };
        Self::new(400, code, message)
    }

    pub fn missing(flavor: Flavor, kind: Kind, name: &str) -> Self {
        let code = match (flavor, kind) {
            // The real server trips over a null here, and a client has only this text to go by.
            (OpenSource, Kind::Volume) => {
                let message = "Failed to get volume: Cannot invoke \
                    \"io.unitycatalog.server.persist.dao.VolumeInfoDAO.toVolumeInfo(String, String)\" \
                    because the return value of \"io.unitycatalog.server.persist.VolumeRepository.\
                    getVolumeDAO(org.hibernate.Session, String, String, String)\" is null";
                return Self::new(500, "INTERNAL", message);
            }
            (OpenSource, Kind::Catalog) => "CATALOG_NOT_FOUND",
            (OpenSource, Kind::Schema) => "SCHEMA_NOT_FOUND",
            (OpenSource, Kind::Table) => "TABLE_NOT_FOUND",
            (OpenSource, _) => "NOT_FOUND",
            (Databricks, Kind::Catalog) => "CATALOG_DOES_NOT_EXIST",
            (Databricks, Kind::Schema) => "SCHEMA_DOES_NOT_EXIST",
            (Databricks, Kind::Table) => "TABLE_DOES_NOT_EXIST",
            (Databricks, _) => "RESOURCE_DOES_NOT_EXIST",
        };
        let message = match flavor {
            OpenSource => format!("{} not found: {name}", kind.title()),
            Databricks => format!("{} '{name}' does not exist.", kind.title()),
        };
        Self::new(404, code, message)
    }

    pub fn duplicate(kind: Kind, name: &str) -> Self {
        let code = match kind {
            Kind::Catalog => "CATALOG_ALREADY_EXISTS",
            Kind::Schema => "SCHEMA_ALREADY_EXISTS",
            Kind::Table => "TABLE_ALREADY_EXISTS",
            _ => "RESOURCE_ALREADY_EXISTS",
        };
        Self::new(400, code, format!("{} already exists: {name}", kind.title()))
    }

    pub fn not_empty(flavor: Flavor, kind: Kind, name: &str, holds: Kind) -> Self {
        match flavor {
            OpenSource => {
                let message = format!("Cannot delete {} with {}s", kind.word(), holds.word());
                Self::new(400, "FAILED_PRECONDITION", message)
            }
            Databricks => {
                let code = if kind == Kind::Catalog { "CATALOG_NOT_EMPTY" } else { "SCHEMA_NOT_EMPTY" };
                Self::new(400, code, format!("{} '{name}' is not empty.", kind.title()))
            }
        }
    }

    pub fn response(self, flavor: Flavor) -> Response {
        let detail = json!({"reason": self.code, "@type": "type.googleapis.com/google.rpc.ErrorInfo"});
        let mut body = json!({"error_code": self.code, "message": self.message});
        if flavor == OpenSource {
            body["details"] = json!([detail]);
        }
        (StatusCode::from_u16(self.status).unwrap(), Json(body)).into_response()
    }
}

/// The open-source server's web framework answers this one, so there it is not JSON.
pub fn no_endpoint(flavor: Flavor) -> Response {
    match flavor {
        OpenSource => (StatusCode::NOT_FOUND, "Status: 404\nDescription: Not Found\n").into_response(),
        Databricks => Refusal::new(404, "ENDPOINT_NOT_FOUND", "No API has this path.").response(flavor),
    }
}
