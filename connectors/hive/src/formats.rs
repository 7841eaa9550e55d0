//! The file formats that Hive names in `STORED AS`, and the Java classes behind each.

use tarn_connector::{Error, Result, did_you_mean};

pub struct Format {
    pub name: &'static str,
    pub input: &'static str,
    pub output: &'static str,
    pub serde: &'static str,
}

const TEXT: Format = Format {
    name: "TEXTFILE",
    input: "org.apache.hadoop.mapred.TextInputFormat",
    output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
    serde: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
};

const FORMATS: &[Format] = &[
    TEXT,
    Format { name: "CSV", serde: "org.apache.hadoop.hive.serde2.OpenCSVSerde", ..TEXT },
    Format { name: "JSON", serde: "org.apache.hive.hcatalog.data.JsonSerDe", ..TEXT },
    Format { name: "REGEX", serde: "org.apache.hadoop.hive.serde2.RegexSerDe", ..TEXT },
    Format {
        name: "SEQUENCEFILE",
        input: "org.apache.hadoop.mapred.SequenceFileInputFormat",
        output: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
        ..TEXT
    },
    Format {
        name: "RCFILE",
        input: "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
        output: "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
        serde: "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
    },
    Format {
        name: "ORC",
        input: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
        output: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
        serde: "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
    },
    Format {
        name: "PARQUET",
        input: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
        output: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
        serde: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
    },
    Format {
        name: "AVRO",
        input: "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
        output: "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
        serde: "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
    },
];

/// No name means text, as it does in Hive.
pub fn named(name: &str) -> Result<&'static Format> {
    let wanted = if name.is_empty() { TEXT.name } else { name };
    FORMATS.iter().find(|format| format.name.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let known = did_you_mean(name, FORMATS.iter().map(|format| format.name));
        Error::invalid(format!("Tarn cannot create a Hive table of format {name:?}. {known}"))
    })
}

/// The name for a table's classes, or nothing if they are not Hive's own.
pub fn recognise(input: &str, serde: &str) -> &'static str {
    // Several libraries have a class of this name.
    if serde.ends_with(".JsonSerDe") {
        return "JSON";
    }
    let exact = FORMATS.iter().find(|format| format.input == input && format.serde == serde);
    exact.or_else(|| FORMATS.iter().find(|format| format.input == input)).map_or("", |format| format.name)
}
