-- Tables and views of schema $3. A partition is not an asset: its root table stands for it.
SELECT c.oid::text AS id,
       c.relname::text AS name,
       c.relkind::text AS relkind,
       c.reloptions AS options,
       pg_get_userbyid(c.relowner)::text AS owner,
       obj_description(c.oid, 'pg_class') AS comment,
       CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS view_sql,
       reads.schemas AS read_schemas,
       reads.tables AS read_tables,
       CASE p.partstrat WHEN 'r' THEN 'range' WHEN 'l' THEN 'list' WHEN 'h' THEN 'hash' END AS partition_strategy,
       -- Empty where the key is the next of partition_expressions.
       ARRAY(SELECT coalesce(a.attname::text, '')
             FROM unnest(p.partattrs::int2[]) WITH ORDINALITY AS k (attnum, place)
             LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.attnum
             ORDER BY k.place) AS partition_columns,
       pg_get_expr(p.partexprs, p.partrelid) AS partition_expressions
FROM (SELECT oid, relname, relkind, reloptions, relowner
      FROM pg_class
      WHERE relnamespace = $3::oid AND relname {compare} $1
        AND relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
      ORDER BY relname
      LIMIT $2::bigint) c
LEFT JOIN pg_partitioned_table p ON p.partrelid = c.oid
CROSS JOIN LATERAL (
    SELECT array_agg(n.nspname::text ORDER BY n.nspname, base.relname) AS schemas,
           array_agg(base.relname::text ORDER BY n.nspname, base.relname) AS tables
    FROM (SELECT DISTINCT coalesce(pg_partition_root(d.refobjid)::oid, d.refobjid) AS oid
          FROM pg_rewrite r
          JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
          WHERE r.ev_class = c.oid AND r.rulename = '_RETURN'
            AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid) used
    JOIN pg_class base ON base.oid = used.oid AND base.relkind IN ('r', 'p', 'f', 'v', 'm')
    JOIN pg_namespace n ON n.oid = base.relnamespace
    WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
) reads
ORDER BY c.relname
