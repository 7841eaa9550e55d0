//! Naming the script repository.

use crate::Client;

impl Client {
    pub fn script_repository_name(&self) -> String {
        format!("{}/scriptRepository", self.metalake_name())
    }
}
