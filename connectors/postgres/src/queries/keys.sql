-- Primary and foreign keys of the relations in $1. A key to a partitioned table has a copy for
-- each partition, which conparentid tells apart.
SELECT k.conrelid::text AS relation_id,
       k.conname::text AS name,
       k.contype = 'p' AS is_primary,
       ARRAY(SELECT a.attname::text
             FROM unnest(k.conkey) WITH ORDINALITY AS part (attnum, place)
             JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = part.attnum
             ORDER BY part.place) AS columns,
       n.nspname::text AS parent_schema,
       parent.relname::text AS parent_table,
       ARRAY(SELECT a.attname::text
             FROM unnest(k.confkey) WITH ORDINALITY AS part (attnum, place)
             JOIN pg_attribute a ON a.attrelid = k.confrelid AND a.attnum = part.attnum
             ORDER BY part.place) AS parent_columns
FROM pg_constraint k
LEFT JOIN pg_class parent ON parent.oid = coalesce(pg_partition_root(k.confrelid)::oid, k.confrelid)
LEFT JOIN pg_namespace n ON n.oid = parent.relnamespace
WHERE k.conrelid = ANY ($1::oid[]) AND k.contype IN ('p', 'f') AND k.conparentid = 0
ORDER BY k.conrelid, k.conname
