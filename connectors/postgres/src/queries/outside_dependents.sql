-- Some of what dropping schema $1 with CASCADE would take from other schemas.
WITH RECURSIVE inside (classid, objid) AS (
    SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = $1::oid
    UNION
    -- The parts of those objects: indexes, constraints, row types, partitions and the like.
    SELECT d.classid, d.objid
    FROM inside
    JOIN pg_depend d ON d.refclassid = inside.classid AND d.refobjid = inside.objid
    WHERE d.deptype <> 'n'
), outside AS (
    SELECT d.classid, d.objid
    FROM inside
    JOIN pg_depend d ON d.refclassid = inside.classid AND d.refobjid = inside.objid
    EXCEPT
    SELECT classid, objid FROM inside
)
SELECT pg_describe_object(classid, objid, 0) AS description FROM outside ORDER BY 1 LIMIT 10
