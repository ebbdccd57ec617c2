-- Each query gives one list of `Listing`, in the order of its fields. What users make has an oid from 16384.

-- relations
SELECT c.oid::int8 AS id, n.nspname AS schema, c.relname AS name, c.relkind AS kind, c.oid::regclass::text AS written,
    coalesce(pg_partition_root(c.oid), c.oid)::oid::int8 AS root,
    ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
    pg_get_partkeydef(c.oid) AS partitioning, pg_get_expr(c.relpartbound, c.oid) AS bound,
    CASE WHEN c.relispartition THEN pg_get_partition_constraintdef(c.oid) END AS bound_check,
    CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS query,
    c.relhasrules AND EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '3') AS has_insert_rule,
    c.relhasrules AS has_rule,
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS is_readable
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
ORDER BY c.oid;

-- columns
SELECT attrelid::int8 AS owner, attnum AS number, attname AS name, atttypid::int8 AS type_id, atttypmod AS modifier,
    format_type(atttypid, atttypmod) AS declared, attnotnull AS is_required, attidentity AS identity, attgenerated AS generation,
    CASE WHEN atthasdef THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)) END AS expression,
    CASE WHEN attcollation NOT IN (0, 100, (SELECT typcollation FROM pg_type WHERE oid = atttypid)) THEN attcollation::regcollation::text END AS collation
FROM pg_attribute
WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped
ORDER BY attrelid, attnum;

-- types
SELECT oid::int8 AS id, typname AS name, typtype AS kind, typtypmod AS modifier, typnotnull AS is_required, typdefault AS expression,
    oid::regtype::text AS written, typrelid::int8 AS relation,
    CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) END AS base,
    CASE WHEN typtype = 'd' AND typcollation NOT IN (0, 100) THEN typcollation::regcollation::text END AS collation,
    CASE typtype WHEN 'd' THEN typbasetype WHEN 'r' THEN (SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
        ELSE CASE typcategory WHEN 'A' THEN typelem END END::int8 AS inner,
    CASE typtype WHEN 'e' THEN ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) ELSE '{}' END AS labels
FROM pg_type t
WHERE oid NOT BETWEEN 10000 AND 16383
ORDER BY oid;

-- constraints
SELECT (conrelid::int8 + contypid::int8) AS owner, conname AS name, contype AS kind, pg_get_constraintdef(oid) AS sql,
    coalesce(conkey, '{}') AS columns, confrelid::int8 AS parent, coalesce(confkey, '{}') AS targets,
    conislocal AND conparentid = 0 AS is_own, pg_get_expr(conbin, conrelid) AS expression
FROM pg_constraint
WHERE oid >= 16384 AND contype IN ('p', 'u', 'c', 'x', 'f')
ORDER BY oid;

-- indexes
SELECT indrelid::int8 AS owner, pg_get_indexdef(indexrelid) AS sql,
    CASE WHEN indexprs IS NULL AND (indpred IS NULL OR pg_get_expr(indpred, indrelid) IN (
        -- To leave out the rows with a NULL in the key is what a plain key does too.
        SELECT format('(%I IS NOT NULL)', attname) FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (keyed)
    )) THEN keyed END AS columns
FROM pg_index, LATERAL (SELECT (indkey::int2[])[0:indnkeyatts - 1]) AS index_key (keyed)
WHERE indexrelid >= 16384 AND indisunique AND indisvalid
    AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = indrelid AND conindid = indexrelid AND contype <> 'f')
    AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
ORDER BY indexrelid;

-- triggers
SELECT tgrelid::int8 AS owner, tgname AS name, pg_get_triggerdef(oid) AS sql, tgfoid::int8 AS function, tgtype & 4 <> 0 AS is_on_insert
FROM pg_trigger
WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgparentid = 0
ORDER BY oid;

-- functions
SELECT oid::int8 AS id, proname AS name, prokind = 'a' AS is_aggregate, provolatile = 'v' AS is_volatile,
    prorettype IN ('text'::regtype, 'varchar'::regtype) AS returns_text,
    CASE WHEN oid >= 16384 AND prolang > 13 THEN coalesce(pg_get_function_sqlbody(oid), prosrc) END AS body,
    CASE WHEN oid < 16384 OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype IN ('e', 'i')) THEN NULL
        WHEN prokind <> 'a' THEN pg_get_functiondef(oid)
        ELSE (SELECT format('CREATE AGGREGATE %s.%I (%s) (SFUNC = %s, STYPE = %s%s%s)', pronamespace::regnamespace, proname,
            pg_get_function_arguments(p.oid), aggtransfn, aggtranstype::regtype, ', FINALFUNC = ' || nullif(aggfinalfn::text, '-'),
            ', INITCOND = ' || quote_literal(agginitval)) FROM pg_aggregate WHERE aggfnoid = p.oid) END AS sql
FROM pg_proc p
WHERE oid >= 16384 OR provolatile = 'v' OR (provolatile = 's' AND
    proname ~ '^(pg_|current_|session_user|system_user|getpgusername|version|inet_(client|server)|txid_|has_|to_reg|row_security|mxid_age)|_to_xml|_description$')
ORDER BY oid;

-- others
SELECT oid::int8 AS id, nspname AS name, format('CREATE SCHEMA IF NOT EXISTS %I', nspname) AS sql
FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_'
UNION ALL
SELECT oid::int8, extname, format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s', extname, extnamespace::regnamespace)
FROM pg_extension WHERE oid >= 16384
UNION ALL
SELECT seqrelid::int8, '', format('CREATE SEQUENCE %s', seqrelid::regclass) FROM pg_sequence
UNION ALL
SELECT oid::int8, collname, format('CREATE COLLATION %s.%I (provider = %s, locale = %L, deterministic = %s)', collnamespace::regnamespace, collname,
    CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
    coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', collcollate), collisdeterministic::text)
FROM pg_collation c WHERE oid >= 16384
UNION ALL
SELECT oid::int8, '', format('CREATE OPERATOR %s.%s (FUNCTION = %s, RIGHTARG = %s%s)', oprnamespace::regnamespace, oprname, oprcode,
    oprright::regtype, ', LEFTARG = ' || nullif(oprleft, 0)::regtype)
FROM pg_operator WHERE oid >= 16384
UNION ALL
SELECT oid::int8, '', format('CREATE CAST (%s AS %s) %s%s', castsource::regtype, casttarget::regtype,
    CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
    CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END)
FROM pg_cast WHERE oid >= 16384
UNION ALL
SELECT d.oid::int8, '', format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s.%I%s)', d.oid::regdictionary,
    tmplnamespace::regnamespace, tmplname, ', ' || dictinitoption)
FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = dicttemplate WHERE d.oid >= 16384
UNION ALL
SELECT c.oid::int8, '', format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)%s', c.oid::regconfig, prsnamespace::regnamespace, prsname, (
    SELECT string_agg(format(E';\nALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %s WITH %s', c.oid::regconfig, kinds, dictionaries), '' ORDER BY kinds)
    FROM (
        SELECT string_agg(quote_ident(alias), ', ' ORDER BY tokid) AS kinds, dictionaries
        FROM ts_token_type(cfgparser), LATERAL (
            SELECT string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) FROM pg_ts_config_map WHERE (mapcfg, maptokentype) = (c.oid, tokid)
        ) AS listed (dictionaries)
        WHERE dictionaries IS NOT NULL GROUP BY dictionaries
    ) AS mappings))
FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser WHERE c.oid >= 16384
ORDER BY 1;

-- numberings
SELECT seqrelid::int8 AS id, seqrelid::regclass::text AS written, refobjid::int8 AS owner, refobjsubid AS column,
    seqstart AS start, seqincrement AS increment, seqmin AS least, seqmax AS most, seqcycle AS cycles
FROM pg_sequence LEFT JOIN pg_depend ON (classid, objid, deptype) = ('pg_class'::regclass, seqrelid, 'i')
WHERE (seqstart, seqincrement, seqmin, seqcycle) <> (1, 1, 1, false) OR seqmax NOT IN (32767, 2147483647, 9223372036854775807)
ORDER BY 1;

-- dependencies
SELECT DISTINCT objid::int8 AS user, refobjid::int8 AS used, deptype IN ('e', 'i') AS is_implied,
    deptype = 'i' OR (deptype = 'a' AND classid <> 'pg_trigger'::regclass) AS is_part
FROM pg_depend
WHERE objid >= 16384 AND refobjid >= 16384
    AND objid <> refobjid -- The key of a partitioned table counts as a part of that table.
    AND NOT (classid = 'pg_class'::regclass AND deptype = 'a' AND objid IN (SELECT seqrelid FROM pg_sequence))
    AND NOT (classid = 'pg_constraint'::regclass AND objid IN (SELECT oid FROM pg_constraint WHERE contype = 'f'))
ORDER BY 1, 2, 3, 4
