-- The prefix pg_ is reserved for the system's schemas, temporary ones among them.
SELECT n.oid::text AS id,
       n.nspname::text AS name,
       pg_get_userbyid(n.nspowner)::text AS owner,
       obj_description(n.oid, 'pg_namespace') AS comment
FROM pg_namespace n
WHERE n.nspname {compare} $1 AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname
LIMIT $2::bigint
