//! Naming language models.

use crate::Client;

impl Client {
    /// `role` is `chat` or `code`.
    pub fn language_model_name(&self, role: &str) -> String {
        format!("{}/languageModels/{role}", self.metalake_name())
    }
}
