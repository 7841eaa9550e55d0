//! What is particular to MySQL and MariaDB.

/// Runs each `async fn(Database)` as a test on both servers, in a database that has its name.
macro_rules! on_both_servers {
    ($($case:ident),* $(,)?) => {
        on_both_servers!(@on on_mysql, "mysql", $($case),*);
        on_both_servers!(@on on_mariadb, "mariadb", $($case),*);
    };
    (@on $module:ident, $server:literal, $($case:ident),*) => {
        mod $module {
            $(
                #[tokio::test]
                #[ignore = "needs a real server"]
                async fn $case() {
                    super::$case(super::Database::create($server, stringify!($case))).await;
                }
            )*
        }
    };
}

mod access;
mod changes;
mod reading;
mod relay;

use tarn_connector::{AssetRef, Guarded, SchemaRef};
use tarn_mysql::PROVIDER;
use tarn_proto::AssetKind;
use tarn_test_support::{RealServer, connect, python, schema_ref};

struct Database {
    server: &'static RealServer,
    is_mariadb: bool,
    name: &'static str,
}

impl Database {
    fn create(server: &'static str, name: &'static str) -> Self {
        let database = Self { server: RealServer::shared(server), is_mariadb: server == "mariadb", name };
        database.run(&[]);
        database
    }

    /// Runs statements with PyMySQL, and returns the last one's rows.
    fn run(&self, statements: &[&str]) -> Vec<Vec<String>> {
        let mut arguments = Vec::from(["host", "port", "user", "password"].map(|key| self.server.get(key)));
        arguments.push(format!("CREATE DATABASE IF NOT EXISTS {}", self.name));
        arguments.push(format!("USE {}", self.name));
        let arguments: Vec<&str> =
            arguments.iter().map(String::as_str).chain(statements.iter().copied()).collect();
        serde_json::from_str(&python("mysql_client.py", &arguments)).unwrap()
    }

    fn show(&self, table: &str) -> String {
        self.run(&[&format!("SHOW CREATE TABLE {table}")]).remove(0).remove(1)
    }

    fn address(&self) -> String {
        format!("{}:{}", self.server.get("host"), self.server.get("port"))
    }

    fn connect(&self) -> Guarded {
        self.connect_to(&self.address(), &[])
    }

    fn connect_to(&self, address: &str, more: &[(&str, &str)]) -> Guarded {
        let url = format!("jdbc:mysql://{address}");
        let (user, password) = (self.server.get("user"), self.server.get("password"));
        let mut settings = vec![
            ("jdbc-url", url.as_str()),
            ("jdbc-user", user.as_str()),
            ("jdbc-password", password.as_str()),
        ];
        settings.extend_from_slice(more);
        connect(&PROVIDER, &settings)
    }

    fn schema(&self) -> SchemaRef {
        schema_ref(&[self.name])
    }

    fn table(&self, name: &str) -> AssetRef {
        self.schema().asset(AssetKind::Table, name)
    }
}
