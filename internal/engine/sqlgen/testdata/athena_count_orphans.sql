SELECT "target"."source_object", sum("target"."daybook_copies" - coalesce("source"."daybook_copies", 0)),
  CAST(sum(CAST("target"."line_checksum" AS decimal(38, 0)) * ("target"."daybook_copies" - coalesce("source"."daybook_copies", 0))) AS varchar), 0
FROM (
  SELECT "source_object", "line_checksum", count(*) AS "daybook_copies"
  FROM (
    SELECT "source_object", "line_checksum" FROM "logs"."access"
    WHERE "day" = '2024-01-01' AND "source_object" BETWEEN 'it''s
first' AND 'last'
  ) AS "rows"
  GROUP BY 1, 2
) AS "target"
LEFT JOIN (
  SELECT "source_object", "line_checksum", count(*) AS "daybook_copies"
  FROM (
    SELECT "source_object", from_big_endian_64(xxhash64(to_utf8("line"))) AS "line_checksum" FROM (
      SELECT regexp_replace("daybook_key", '(?i)\.(gz|gzip|zst)$') AS "source_object", "line"
      FROM (
        SELECT substr("$path", 12) AS "daybook_key", "line"
        FROM "logs"."listed"
        WHERE "$path" IN ('s3://raw/é/a', 's3://raw/é/b')
        UNION ALL
        SELECT substr("$path", 12) AS "daybook_key", "line"
        FROM "logs"."ranged"
        WHERE "$path" BETWEEN 's3://raw/é/c' AND 's3://raw/é/x' AND "$path" IN (SELECT "line" FROM "logs"."paths")
        UNION ALL
        SELECT url_decode(replace(regexp_extract("$path", '/o([^/]*)\.[a-z]+\z', 1), '=', '%')) AS "daybook_key", "line"
        FROM "logs"."copied"
      ) AS "raw"
      WHERE IF(CASE
          WHEN regexp_like("line", '\A(?:\x1F�\x08|\(�/�|BZh[1-9](?:1AY&SY|\x17rE8P))') THEN CAST('Athena cannot read s3://raw/é/' || "daybook_key" || ': it is compressed twice, or not as its suffix says: compress it once and end its key in .gz or .zst, or in .bz2 for bzip2, or set `engine: local` to use the local engine (end of message)' AS integer)
          WHEN regexp_like("line", '\A(?:��.?\x00|\x00?(?:[^\x00]\x00){4})') THEN CAST('Athena cannot read s3://raw/é/' || "daybook_key" || ': it is UTF-16: save it as UTF-8, or use the local engine (end of message)' AS integer)
          WHEN length(to_utf8("line")) > 16777216 THEN CAST('Athena cannot read s3://raw/é/' || "daybook_key" || ': a line is longer than the limit of 16 MiB: check that it is a log (end of message)' AS integer)
        END IS NULL,
        regexp_like("line", '[^ \t]'))
    ) AS "records"
  ) AS "rows"
  GROUP BY 1, 2
) AS "source"
  ON "target"."source_object" = "source"."source_object" AND "target"."line_checksum" = "source"."line_checksum"
WHERE "target"."daybook_copies" > coalesce("source"."daybook_copies", 0)
GROUP BY 1
