//! The HTTP client that REST connectors share: TLS, address checks, size limits and credentials.

mod client;
mod oauth;
mod reply;

pub use client::{Auth, HttpClient, base_url, checked_client, endpoint_of, escape};
pub use oauth::ClientCredentials;
pub use reply::{Reply, parse_retry_after};
pub use reqwest::{Method, RequestBuilder};
