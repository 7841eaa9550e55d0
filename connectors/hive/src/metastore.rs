//! The metastore's methods, in forms that releases 2.3 to 4 all serve.

use std::time::Duration;

use tarn_connector::{
    Error,
    ErrorKind::{self, AlreadyExists, Denied, Invalid, NotEmpty, NotFound, Source, Unsupported},
    Result,
};

use crate::{
    idl::{self, exception, foreign_keys_request},
    pool::Pool,
    servers,
    thrift::{MessageKind, Struct, Value},
};

/// A method, and what its exceptions mean in the order it declares them. `MetaException` is `Source`.
#[derive(Clone, Copy)]
struct Method(&'static str, &'static [ErrorKind]);

const CREATE_ERRORS: &[ErrorKind] = &[AlreadyExists, Invalid, Source, NotFound];
const GET_ERRORS: &[ErrorKind] = &[Source, NotFound];
const BULK_ERRORS: &[ErrorKind] = &[Source, Invalid, NotFound];

const GET_ALL_DATABASES: Method = Method("get_all_databases", &[Source]);
const GET_DATABASE: Method = Method("get_database", &[NotFound, Source]);
const CREATE_DATABASE: Method = Method("create_database", CREATE_ERRORS);
const ALTER_DATABASE: Method = Method("alter_database", GET_ERRORS);
const DROP_DATABASE: Method = Method("drop_database", &[NotFound, NotEmpty, Source]);
const GET_ALL_TABLES: Method = Method("get_all_tables", &[Source]);
const GET_TABLES_BY_TYPE: Method = Method("get_tables_by_type", &[Source]);
const GET_TABLE_REQ: Method = Method("get_table_req", GET_ERRORS);
const GET_TABLE: Method = Method("get_table", GET_ERRORS);
const GET_TABLE_OBJECTS_REQ: Method = Method("get_table_objects_by_name_req", BULK_ERRORS);
const GET_TABLE_OBJECTS: Method = Method("get_table_objects_by_name", BULK_ERRORS);
const CREATE_TABLE: Method = Method("create_table", CREATE_ERRORS);
const CREATE_TABLE_WITH_CONSTRAINTS: Method = Method("create_table_with_constraints", CREATE_ERRORS);
const ALTER_TABLE: Method = Method("alter_table", &[Invalid, Source]);
const DROP_TABLE: Method = Method("drop_table", &[NotFound, Source]);
// A failure to read keys must not pass for word that the table is gone.
const GET_PRIMARY_KEYS: Method = Method("get_primary_keys", &[Source, Source]);
const GET_FOREIGN_KEYS: Method = Method("get_foreign_keys", &[Source, Source]);
// Hive 2 declares `MetaException` first, and later releases `NoSuchObjectException`.
const GET_PARTITION_NAMES: Method = Method("get_partition_names", &[Source, Source]);
const GET_PARTITIONS_BY_NAMES: Method = Method("get_partitions_by_names", GET_ERRORS);
const GET_FUNCTIONS: Method = Method("get_functions", &[Source]);
const GET_FUNCTION: Method = Method("get_function", GET_ERRORS);
const CREATE_FUNCTION: Method = Method("create_function", CREATE_ERRORS);
const DROP_FUNCTION: Method = Method("drop_function", &[NotFound, Source]);

/// A client of one metastore. It makes one attempt at each call, and sets no deadline on it.
pub struct Metastore {
    pool: Pool,
}

impl Metastore {
    /// Does not connect yet. `deadline` is shared out among the attempts to reach each server.
    pub fn new(uris: &str, user: Option<&str>, deadline: Duration) -> Result<Self> {
        Ok(Self { pool: Pool::new(servers::parse(uris)?, user.map(str::to_owned), deadline) })
    }

    /// Gives the method's result, if it has one. Only an unknown method fails as `Unsupported`.
    async fn call(&self, method: Method, arguments: Vec<Value>) -> Result<Option<Value>> {
        let Method(name, errors) = method;
        let mut reply = self.pool.call(name, arguments).await?;
        if reply.kind == MessageKind::Exception {
            if reply.body.number(exception::TYPE) == i64::from(idl::UNKNOWN_METHOD) {
                return Err(Error::unsupported(format!("the metastore has no method {name}")));
            }
            return Err(failure(name, Source, reply.body.text(exception::MESSAGE)));
        }
        let thrown = reply.body.ids().find(|id| *id > 0);
        let Some(thrown) = thrown else { return Ok(reply.body.take(0)) };
        let kind = errors.get(usize::from(thrown.unsigned_abs()) - 1).copied().unwrap_or(Source);
        Err(failure(name, kind, reply.body.child(thrown).text(exception::MESSAGE)))
    }

    /// A result of the wrong shape is an error, so that it is never taken for an empty one.
    async fn get<T>(
        &self,
        method: Method,
        arguments: Vec<Value>,
        shape: fn(Value) -> Option<T>,
    ) -> Result<T> {
        let result = self.call(method, arguments).await?;
        result.and_then(shape).ok_or_else(|| failure(method.0, Source, "the reply lacks its result"))
    }

    async fn run(&self, method: Method, arguments: Vec<Value>) -> Result<()> {
        self.call(method, arguments).await.map(drop)
    }

    pub async fn database_names(&self) -> Result<Vec<String>> {
        self.get(GET_ALL_DATABASES, Vec::new(), names).await
    }

    pub async fn database(&self, name: &str) -> Result<Struct> {
        let found = self.get(GET_DATABASE, vec![name.into()], Value::into_struct).await;
        found.map_err(|error| match error.kind {
            // The metastore's message is little more than the name.
            NotFound => Error::not_found(format!("the metastore has no database {name:?}")),
            _ => error,
        })
    }

    pub async fn create_database(&self, database: Struct) -> Result<()> {
        self.run(CREATE_DATABASE, vec![database.into()]).await
    }

    pub async fn alter_database(&self, name: &str, database: Struct) -> Result<()> {
        self.run(ALTER_DATABASE, vec![name.into(), database.into()]).await
    }

    /// Deletes files only with `cascade`: a database without tables may still lie on someone's data.
    pub async fn drop_database(&self, name: &str, cascade: bool) -> Result<()> {
        let delete_data = cascade;
        self.run(DROP_DATABASE, vec![name.into(), delete_data.into(), cascade.into()]).await
    }

    /// Tables and views. A missing database has none.
    pub async fn table_names(&self, database: &str) -> Result<Vec<String>> {
        self.get(GET_ALL_TABLES, vec![database.into()], names).await
    }

    pub async fn table_names_of_type(&self, database: &str, table_type: &str) -> Result<Vec<String>> {
        let arguments = vec![database.into(), "*".into(), table_type.into()];
        or_none(self.get(GET_TABLES_BY_TYPE, arguments, names).await)
    }

    /// Hive 4.0.1 has only the `_req` form of this call and the next, and Hive 2.2 only the other.
    pub async fn table(&self, database: &str, name: &str) -> Result<Struct> {
        let request = Struct::of_arguments(vec![database.into(), name.into(), capabilities()]);
        match self.get(GET_TABLE_REQ, vec![request.into()], wrapped_struct).await {
            Err(error) if error.kind == Unsupported => {}
            result => return result,
        }
        self.get(GET_TABLE, vec![database.into(), name.into()], Value::into_struct).await
    }

    /// In any order, and without those that do not exist.
    pub async fn tables(&self, database: &str, names: &[String]) -> Result<Vec<Struct>> {
        let request = Struct::of_arguments(vec![database.into(), Value::texts(names), capabilities()]);
        match self.get(GET_TABLE_OBJECTS_REQ, vec![request.into()], wrapped_structs).await {
            Err(error) if error.kind == Unsupported => {}
            result => return result,
        }
        self.get(GET_TABLE_OBJECTS, vec![database.into(), Value::texts(names)], structs).await
    }

    pub async fn create_table(
        &self,
        table: Struct,
        primary: Vec<Struct>,
        foreign: Vec<Struct>,
    ) -> Result<()> {
        if primary.is_empty() && foreign.is_empty() {
            return self.run(CREATE_TABLE, vec![table.into()]).await;
        }
        let mut arguments: Vec<Value> = vec![table.into(), primary.into(), foreign.into()];
        // Hive 3 added four kinds of constraint. Hive 2 skips them.
        arguments.extend(std::iter::repeat_n(Value::from(Vec::<Struct>::new()), 4));
        self.run(CREATE_TABLE_WITH_CONSTRAINTS, arguments).await
    }

    pub async fn alter_table(&self, database: &str, name: &str, table: Struct) -> Result<()> {
        self.run(ALTER_TABLE, vec![database.into(), name.into(), table.into()]).await
    }

    /// The metastore deletes the files of a managed table, and leaves those of an external one.
    pub async fn drop_table(&self, database: &str, name: &str) -> Result<()> {
        self.run(DROP_TABLE, vec![database.into(), name.into(), true.into()]).await
    }

    /// One row for each column of the key.
    pub async fn primary_key(&self, database: &str, table: &str) -> Result<Vec<Struct>> {
        let request = Struct::of_arguments(vec![database.into(), table.into()]);
        or_none(self.get(GET_PRIMARY_KEYS, vec![request.into()], wrapped_structs).await)
    }

    /// One row for each column of each key that `table` holds, or else that any in the database does.
    pub async fn foreign_keys(&self, database: &str, table: Option<&str>) -> Result<Vec<Struct>> {
        let request = Struct::default()
            .with(foreign_keys_request::DATABASE, database)
            .with_given(foreign_keys_request::TABLE, table.unwrap_or_default());
        or_none(self.get(GET_FOREIGN_KEYS, vec![request.into()], wrapped_structs).await)
    }

    pub async fn partition_names(&self, database: &str, table: &str) -> Result<Vec<String>> {
        let no_limit = Value::I16(-1);
        self.get(GET_PARTITION_NAMES, vec![database.into(), table.into(), no_limit], names).await
    }

    pub async fn partitions(&self, database: &str, table: &str, names: &[String]) -> Result<Vec<Struct>> {
        self.get(GET_PARTITIONS_BY_NAMES, vec![database.into(), table.into(), Value::texts(names)], structs)
            .await
    }

    /// A missing database has none.
    pub async fn function_names(&self, database: &str) -> Result<Vec<String>> {
        self.get(GET_FUNCTIONS, vec![database.into(), "*".into()], names).await
    }

    pub async fn function(&self, database: &str, name: &str) -> Result<Struct> {
        self.get(GET_FUNCTION, vec![database.into(), name.into()], Value::into_struct).await
    }

    pub async fn create_function(&self, function: Struct) -> Result<()> {
        self.run(CREATE_FUNCTION, vec![function.into()]).await
    }

    pub async fn drop_function(&self, database: &str, name: &str) -> Result<()> {
        self.run(DROP_FUNCTION, vec![database.into(), name.into()]).await
    }
}

/// Hive 3 refuses to show an insert-only table to a client that does not claim to know of them.
fn capabilities() -> Value {
    Struct::of_arguments(vec![Value::numbers(&[idl::INSERT_ONLY_TABLES])]).into()
}

fn names(result: Value) -> Option<Vec<String>> {
    result.into_list(Value::into_text)
}

fn structs(result: Value) -> Option<Vec<Struct>> {
    result.into_list(Value::into_struct)
}

/// Newer methods put their result in the first field of a response.
fn wrapped_struct(result: Value) -> Option<Struct> {
    result.into_struct()?.take(1)?.into_struct()
}

fn wrapped_structs(result: Value) -> Option<Vec<Struct>> {
    structs(result.into_struct()?.take(1)?)
}

/// For things that a metastore cannot hold if it lacks the method to read them.
fn or_none<T>(result: Result<Vec<T>>) -> Result<Vec<T>> {
    match result {
        Err(error) if error.kind == Unsupported => Ok(Vec::new()),
        other => other,
    }
}

/// Some failures have no exception of their own, and are told apart only by their words.
fn failure(method: &str, declared: ErrorKind, message: &str) -> Error {
    const DENIALS: [&str; 3] = ["AccessControlException", "Permission denied", "AuthorizationException"];
    let kind = match declared {
        Source | Invalid | NotFound | NotEmpty if DENIALS.iter().any(|words| message.contains(words)) => {
            Denied
        }
        Invalid if message.ends_with("already exists") => AlreadyExists,
        Source if message.starts_with("Can not drop default database") => Invalid,
        other => other,
    };
    Error::new(kind, format!("{method} failed: {message}"))
}
