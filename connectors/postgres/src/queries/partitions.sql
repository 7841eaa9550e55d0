-- The direct partitions of table $3. Names have their schema, which need not be the table's.
SELECT page.name, pg_get_expr(page.relpartbound, 0) AS bound
FROM (SELECT c.oid::regclass::text COLLATE "C" AS name, c.relpartbound
      FROM pg_inherits i
      JOIN pg_class c ON c.oid = i.inhrelid
      WHERE i.inhparent = $3::oid AND c.relispartition AND c.oid::regclass::text COLLATE "C" {compare} $1
      ORDER BY 1
      LIMIT $2::bigint) page
ORDER BY page.name
