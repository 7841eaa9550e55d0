-- Routines of schema $3, oldest first under each name. Those that come with an extension, or with
-- a range type, are left out.
WITH own AS NOT MATERIALIZED (
    SELECT p.*
    FROM pg_proc p
    WHERE p.pronamespace = $3::oid
      AND NOT EXISTS (SELECT FROM pg_depend d
                      WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype IN ('e', 'i'))
)
SELECT p.oid::text AS id,
       p.proname::text AS name,
       pg_get_userbyid(p.proowner)::text AS owner,
       obj_description(p.oid, 'pg_proc') AS comment,
       l.lanname::text AS language,
       p.provolatile = 'i' AS is_immutable,
       pg_get_function_result(p.oid) AS result,
       -- A BEGIN ATOMIC or RETURN body is stored parsed, with no text.
       CASE WHEN p.prokind = 'a' THEN NULL WHEN p.prosrc = '' THEN pg_get_functiondef(p.oid) ELSE p.prosrc END
           AS definition,
       p.proargnames AS argument_names,
       p.proargmodes::text[] AS argument_modes,
       ARRAY(SELECT format_type(argument.type, NULL)
             FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[])) WITH ORDINALITY AS argument (type, place)
             ORDER BY argument.place) AS argument_types
FROM own p
JOIN pg_language l ON l.oid = p.prolang
WHERE p.proname IN (SELECT DISTINCT proname FROM own WHERE proname {compare} $1 ORDER BY proname LIMIT $2::bigint)
ORDER BY p.proname, p.oid
