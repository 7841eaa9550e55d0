//! A metastore with one database, `db`, whose answers a test can replace.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use parking_lot::Mutex;
use tarn_connector::{AssetRef, Guarded};
use tarn_hive::{
    PROVIDER,
    idl::{self, exception, field, storage},
    thrift::{Message, MessageKind, Struct, Value},
};
use tarn_proto::{AssetKind, Properties};
use tarn_test_support::*;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

pub enum Answer {
    Result(Value),
    Nothing,
    /// The declared exception with that number.
    Throw(i16, &'static str),
    /// A `TApplicationException` of that type.
    Fail(i32),
    Bytes(&'static [u8]),
    Silence,
    /// Answers as usual, and then closes the connection.
    ThenHangUp,
}

type Fault = Box<dyn Fn(&Message) -> Option<Answer> + Send + Sync>;

pub struct Fake {
    pub uri: String,
    tables: Vec<Struct>,
    fault: Fault,
    calls: Mutex<Vec<Message>>,
    pub accepted: AtomicUsize,
    pub closed: AtomicUsize,
}

impl Fake {
    pub async fn start(tables: Vec<Struct>) -> Arc<Self> {
        Self::with_fault(tables, |_| None).await
    }

    pub async fn with_fault(
        tables: Vec<Struct>,
        fault: impl Fn(&Message) -> Option<Answer> + Send + Sync + 'static,
    ) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let fake = Arc::new(Self {
            uri: format!("thrift://{}", listener.local_addr().unwrap()),
            tables,
            fault: Box::new(fault),
            calls: Mutex::default(),
            accepted: AtomicUsize::new(0),
            closed: AtomicUsize::new(0),
        });
        let serving = fake.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                serving.accepted.fetch_add(1, Ordering::SeqCst);
                tokio::spawn(serving.clone().converse(stream));
            }
        });
        fake
    }

    pub fn client(&self, settings: &[(&str, &str)]) -> Guarded {
        let mut all = vec![("metastore.uris", self.uri.as_str())];
        all.extend_from_slice(settings);
        connect(&PROVIDER, &all)
    }

    /// The arguments of each call to `method` so far.
    pub fn calls_to(&self, method: &str) -> Vec<Struct> {
        self.calls.lock().iter().filter(|call| call.method == method).map(|call| call.body.clone()).collect()
    }

    pub fn methods_called(&self) -> Vec<String> {
        self.calls.lock().iter().map(|call| call.method.clone()).collect()
    }

    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let mut stream = BufReader::new(stream);
        while let Ok(call) = Message::read(&mut stream).await {
            self.calls.lock().push(call.clone());
            let answer = (self.fault)(&call).unwrap_or_else(|| self.usual_answer(&call));
            let hangs_up = matches!(answer, Answer::ThenHangUp);
            let bytes = self.encode(&call, answer);
            if stream.get_mut().write_all(&bytes).await.is_err() || hangs_up {
                break;
            }
        }
        drop(stream);
        self.closed.fetch_add(1, Ordering::SeqCst);
    }

    fn encode(&self, call: &Message, answer: Answer) -> Vec<u8> {
        let empty = Struct::default;
        let (kind, body) = match answer {
            Answer::Result(value) => (MessageKind::Reply, empty().with(0, value)),
            Answer::Nothing => (MessageKind::Reply, empty()),
            Answer::Throw(id, message) => {
                (MessageKind::Reply, empty().with(id, empty().with(exception::MESSAGE, message)))
            }
            Answer::Fail(kind) => (MessageKind::Exception, empty().with(exception::TYPE, kind)),
            Answer::Bytes(bytes) => return bytes.to_vec(),
            Answer::Silence => return Vec::new(),
            Answer::ThenHangUp => return self.encode(call, self.usual_answer(call)),
        };
        Message { kind, method: call.method.clone(), sequence: call.sequence, body }.encode()
    }

    fn usual_answer(&self, call: &Message) -> Answer {
        let is_request = call.method.ends_with("_req");
        let arguments = if is_request { call.body.child(1) } else { &call.body };
        let response = |value: Value| Value::from(Struct::of_arguments(vec![value]));
        let found = |value: Value| Answer::Result(if is_request { response(value) } else { value });
        let tables = self.tables.iter().filter(|_| arguments.text(1) == "db");
        match call.method.trim_end_matches("_req") {
            "get_all_databases" => found(Value::texts(["db"])),
            "get_database" if arguments.text(1) == "db" => {
                found(Struct::default().with(idl::database::NAME, "db").into())
            }
            "get_database" => Answer::Throw(1, "no such database"),
            "get_all_tables" => found(Value::texts(tables.map(name_of))),
            "get_tables_by_type" => found(Value::texts(
                tables.filter(|it| it.text(idl::table::TYPE) == arguments.text(3)).map(name_of),
            )),
            "get_table" => match self.tables.iter().find(|it| name_of(it) == arguments.text(2)) {
                Some(table) => found(table.clone().into()),
                None => Answer::Throw(2, "table not found"),
            },
            "get_table_objects_by_name" => {
                let wanted = arguments.texts(2);
                let chosen = tables.rev().filter(|it| wanted.iter().any(|name| name == name_of(it)));
                found(chosen.cloned().collect::<Vec<Struct>>().into())
            }
            "get_primary_keys" | "get_foreign_keys" => found(response(Vec::<Struct>::new().into())),
            "get_functions" | "set_ugi" => found(Value::texts(Vec::<String>::new())),
            "alter_table" | "drop_table" => Answer::Nothing,
            _ => Answer::Fail(idl::UNKNOWN_METHOD),
        }
    }
}

fn name_of(table: &Struct) -> &str {
    table.text(idl::table::NAME)
}

pub fn at(name: &str) -> AssetRef {
    schema_ref(&["db"]).asset(AssetKind::Table, name)
}

pub fn properties(pairs: &[(&str, &str)]) -> Properties {
    pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

pub fn stored(columns: &[(&str, &str)]) -> Struct {
    let columns = columns
        .iter()
        .map(|&(name, data_type)| Struct::default().with(field::NAME, name).with(field::TYPE, data_type));
    Struct::default().with(storage::COLUMNS, columns.collect::<Vec<Struct>>())
}

pub fn table(name: &str, columns: &[(&str, &str)], parameters: &[(&str, &str)]) -> Struct {
    Struct::default()
        .with(idl::table::NAME, name)
        .with(idl::table::TYPE, "MANAGED_TABLE")
        .with(idl::table::STORAGE, stored(columns))
        .with(idl::table::PARAMETERS, properties(parameters))
}

pub fn plain(name: &str) -> Struct {
    table(name, &[("id", "int")], &[])
}

pub fn as_view(table: Struct, text: &str) -> Struct {
    table.with(idl::table::TYPE, "VIRTUAL_VIEW").with(idl::table::ORIGINAL_TEXT, text)
}
