//! The aggregations of a write. Each reads documents of the form `{_id, row, before}`.

use mongodb::bson::{Document, doc};

pub const ID: &str = "_id";

/// Where a staged document has a column.
pub fn path_of(column: &str) -> String {
    if column == ID { ID.into() } else { format!("row.{column}") }
}

fn as_stored() -> Document {
    doc! {"$replaceWith": {"$mergeObjects": [{"_id": "$_id"}, "$row"]}}
}

fn is_added() -> Document {
    doc! {"$match": {"before": {"$exists": false}}}
}

/// Swaps the collection's documents for the rows, all at once. Its indexes and validator stay.
pub fn replace(collection: &str) -> Vec<Document> {
    vec![as_stored(), doc! {"$out": collection}]
}

/// Pairs each row with each document that has its key, and gives it that document's `_id`.
pub fn pair(collection: &str, keys: &[String], into: &str) -> Vec<Document> {
    let (mut values, mut conditions) = (Document::new(), Vec::new());
    for (index, key) in keys.iter().enumerate() {
        let (stored, given) = (format!("${key}"), format!("$$key{index}"));
        values.insert(format!("key{index}"), format!("${}", path_of(key)));
        conditions.push(doc! {"$eq": [stored, given]});
    }
    let same_key = doc! {"$match": {"$expr": {"$and": conditions}}};
    vec![
        doc! {"$lookup": {"from": collection, "let": values, "pipeline": [same_key], "as": "before"}},
        doc! {"$unwind": {"path": "$before", "preserveNullAndEmptyArrays": true}},
        doc! {"$set": {"_id": {"$ifNull": ["$before._id", "$_id"]}}},
        doc! {"$out": into},
    ]
}

/// Finds a row that is to be added, and whose `_id` a document has.
pub fn taken_id(collection: &str) -> Vec<Document> {
    vec![
        is_added(),
        doc! {"$project": {"_id": 1}},
        doc! {"$lookup": {"from": collection, "localField": "_id", "foreignField": "_id", "as": "holders"}},
        doc! {"$match": {"holders": {"$ne": []}}},
        doc! {"$project": {"_id": 1}},
        doc! {"$limit": 1},
    ]
}

/// A document keeps the fields that its row lacks.
pub fn apply(collection: &str) -> Vec<Document> {
    let update = doc! {"$replaceWith": {"$mergeObjects": ["$$ROOT", "$$new"]}};
    vec![
        doc! {"$sort": {"_id": 1}},
        as_stored(),
        doc! {"$merge": {"into": collection, "whenMatched": [update], "whenNotMatched": "insert"}},
    ]
}

pub fn added() -> Vec<Document> {
    vec![is_added(), doc! {"$project": {"_id": 1}}]
}

/// Leaves a document that someone has changed since. It goes backwards, so that unique indexes hold.
pub fn restore(collection: &str) -> Vec<Document> {
    let is_as_written = doc! {"$eq": ["$$ROOT", {"$mergeObjects": ["$$new.before", "$$new.row"]}]};
    let update = doc! {"$replaceWith": {"$cond": [is_as_written, "$$new.before", "$$ROOT"]}};
    vec![
        doc! {"$sort": {"_id": -1}},
        doc! {"$match": {"before": {"$exists": true}}},
        doc! {"$merge": {"into": collection, "whenMatched": [update], "whenNotMatched": "discard"}},
    ]
}
