MERGE INTO "logs"."access" AS "target"
USING (
  SELECT "source".*, "target"."daybook_copies"
  FROM (
    SELECT *, row_number() OVER (PARTITION BY "source_object", "line_checksum") AS "daybook_copy"
    FROM (
      SELECT
        IF("shaped", NULLIF(element_at("fields", 1), '-')) AS "bucketowner",
        IF("shaped", NULLIF(element_at("fields", 2), '-')) AS "bucket_name",
        IF("shaped", "value_3") AS "requestdatetime",
        IF("shaped", NULLIF(element_at("fields", 4), '-')) AS "remoteip",
        IF("shaped", NULLIF(element_at("fields", 5), '-')) AS "requester",
        IF("shaped", NULLIF(element_at("fields", 6), '-')) AS "requestid",
        IF("shaped", NULLIF(element_at("fields", 7), '-')) AS "operation",
        IF("shaped", NULLIF(element_at("fields", 8), '-')) AS "key",
        IF("shaped", NULLIF(element_at("fields", 9), '-')) AS "request_uri",
        IF("shaped", "value_10") AS "httpstatus",
        IF("shaped", NULLIF(element_at("fields", 11), '-')) AS "errorcode",
        IF("shaped", "value_12") AS "bytessent",
        IF("shaped", "value_13") AS "objectsize",
        IF("shaped", "value_14") AS "totaltime",
        IF("shaped", "value_15") AS "turnaroundtime",
        IF("shaped", NULLIF(element_at("fields", 16), '-')) AS "referrer",
        IF("shaped", NULLIF(element_at("fields", 17), '-')) AS "useragent",
        IF("shaped", NULLIF(element_at("fields", 18), '-')) AS "versionid",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 19), ''), '-')) AS "hostid",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 20), ''), '-')) AS "sigv",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 21), ''), '-')) AS "ciphersuite",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 22), ''), '-')) AS "authtype",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 23), ''), '-')) AS "endpoint",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 24), ''), '-')) AS "tlsversion",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 25), ''), '-')) AS "accesspointarn",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 26), ''), '-')) AS "aclrequired",
        IF("shaped", NULLIF(NULLIF(element_at("fields", 27), ''), '-')) AS "sourceregion",
        IF("shaped", NULLIF(element_at("fields", 28), '')) AS "extra_fields",
        IF("shaped" AND "misfits" = '', NULL, "line") AS "unparsed_line",
        "source_object",
        from_big_endian_64(xxhash64(to_utf8("line"))) AS "line_checksum",
        CAST(NULL AS varchar) AS "record__base64",
        IF("shaped", "misfits") AS "daybook_misfits",
        strpos("line", chr(65533)) > 0 AS "daybook_replaced"
      FROM (
        SELECT *,
          (element_at("fields", 18) <> '') AS "shaped",
          array_join(ARRAY[IF("value_3" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 3), ' '), ''), '-') IS NOT NULL, 'requestdatetime'), IF("value_10" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 10), ' '), ''), '-') IS NOT NULL, 'httpstatus'), IF("value_12" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 12), ' '), ''), '-') IS NOT NULL, 'bytessent'), IF("value_13" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 13), ' '), ''), '-') IS NOT NULL, 'objectsize'), IF("value_14" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 14), ' '), ''), '-') IS NOT NULL, 'totaltime'), IF("value_15" IS NULL AND NULLIF(NULLIF(trim(element_at("fields", 15), ' '), ''), '-') IS NOT NULL, 'turnaroundtime')], ' ') AS "misfits"
        FROM (
          SELECT *,
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 3), ' '), ''), '-'), '\A(?:[0-9]{2}/(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/(?:19|2[0-9])[0-9]{2}:[0-9]{2}:[0-9]{2}:[0-9]{2} [+-](?:(?:0[0-9]|1[0-3])[0-5][0-9]|1400))\z'), CAST(TRY(parse_datetime(NULLIF(NULLIF(trim(element_at("fields", 3), ' '), ''), '-'), 'dd/MMM/yyyy:HH:mm:ss Z')) AT TIME ZONE 'UTC' AS timestamp(3))) AS "value_3",
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 10), ' '), ''), '-'), '\A(?:[+-]?[0-9]+)\z'), TRY_CAST(NULLIF(NULLIF(trim(element_at("fields", 10), ' '), ''), '-') AS integer)) AS "value_10",
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 12), ' '), ''), '-'), '\A(?:[+-]?[0-9]+)\z'), TRY_CAST(NULLIF(NULLIF(trim(element_at("fields", 12), ' '), ''), '-') AS bigint)) AS "value_12",
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 13), ' '), ''), '-'), '\A(?:[+-]?[0-9]+)\z'), TRY_CAST(NULLIF(NULLIF(trim(element_at("fields", 13), ' '), ''), '-') AS bigint)) AS "value_13",
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 14), ' '), ''), '-'), '\A(?:[+-]?[0-9]+)\z'), TRY_CAST(NULLIF(NULLIF(trim(element_at("fields", 14), ' '), ''), '-') AS bigint)) AS "value_14",
            IF(regexp_like(NULLIF(NULLIF(trim(element_at("fields", 15), ' '), ''), '-'), '\A(?:[+-]?[0-9]+)\z'), TRY_CAST(NULLIF(NULLIF(trim(element_at("fields", 15), ' '), ''), '-') AS bigint)) AS "value_15"
          FROM (
            SELECT *,
              IF(length(to_utf8("line")) <= 262144, split(regexp_replace("line",
                '(?s)\A *([^ ]+) +([^ ]+) +\[([^\[\] -][^\[\]]*)\] +([^ ]+)(?: +([A-Za-z][^ ]*(?: +[^ ."]+){1,8}) +([^ ."]+) +([A-Z0-9]+\.[^ ]*)| +([^ ]+) +([^ ]+) +([^ ]+)) +([^ ]+) +(?:(?:"(.*?)"|(-)) +([0-9]+|-[0-9]*) +([^ ]+) +([0-9]+|-[0-9]*) +([0-9]+|-[0-9]*) +([0-9]+|-[0-9]*) +([0-9]+|-[0-9]*) +(?:(?:"(.*?)"|(-)) +"(?:(.*)" +([^ ]+) +([^ ]+) +(-|SigV[^ ]*) +([^ ]+) +(?:(-|AuthHeader|QueryString) *\z|(-|[A-Za-z]+) +([^ ]+)(?: *\z| +(-|(?:TLS|SSL)[vV]?[0-9][^ ]*)(?: *\z| +([^ ]+)(?: +([^ ]+))?(?: +([^ ]+))?(?: +([^ ](?:.*[^ ])?))?)))|(.*)" +([^ ]+) *\z)?|(?:"(.*)"|(-)) +(-) +([^ ]+) +([^ ]+) +(-|SigV[^ ]*) +([^ ]+) +(?:(-|AuthHeader|QueryString) *\z|(-|[A-Za-z]+) +([^ ]+)(?: *\z| +(-|(?:TLS|SSL)[vV]?[0-9][^ ]*)(?: *\z| +([^ ]+)(?: +([^ ]+))?(?: +([^ ]+))?(?: +([^ ](?:.*[^ ])?))?)))|(?:"(.*)"|(-)) +(-) +([^ ]+) *\z)?|"([^"]*)" +([^ "]+) +([^ "]+) +([^ "]+) +([^ "]+) +([^ "]+) +([^ "]+) +"([^"]*)" +"([^"]*)" +([^ ]+) +([^ ]+) +(-|SigV[^ ]*) +([^ ]+) +(?:(-|AuthHeader|QueryString) *\z|(-|[A-Za-z]+) +([^ ]+)(?: *\z| +(-|(?:TLS|SSL)[vV]?[0-9][^ ]*)(?: *\z| +([^ ]+)(?: +([^ ]+))?(?: +([^ ]+))?(?: +([^ ](?:.*[^ ])?))?))))',
                replace('$1 $2 $3 $4 $5$8 $6$9 $7$10 $11 $12$13$56 $14$57 $15$58 $16$59 $17$60 $18$61 $19$62 $20$21$37$38$52$53$63 $22$35$39$54$64 $23$36$40$55$65 $24$41$66 $25$42$67 $26$43$68 $27$28$44$45$69$70 $29$46$71 $30$47$72 $31$48$73 $32$49$74 $33$50$75 $34$51$76 ', ' ', chr(10))), chr(10))) AS "fields"
            FROM (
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
            )
          )
        )
      )
    ) AS "parsed"
  ) AS "source"
  LEFT JOIN (
    SELECT "source_object", "line_checksum", count(*) AS "daybook_copies"
    FROM (
      SELECT "source_object", "line_checksum" FROM "logs"."access"
      WHERE "day" = '2024-01-01' AND "source_object" BETWEEN 'it''s
first' AND 'last'
    ) AS "rows"
    GROUP BY 1, 2
  ) AS "target"
    ON "target"."source_object" = "source"."source_object" AND "target"."line_checksum" = "source"."line_checksum"
  WHERE "source"."daybook_copy" > coalesce("target"."daybook_copies", 0)
) AS "source"
ON "target"."day" = '2024-01-01' AND "target"."source_object" = "source"."source_object"
  AND "target"."line_checksum" = "source"."line_checksum" AND "source"."daybook_copies" IS NULL
WHEN NOT MATCHED THEN INSERT ("bucketowner", "bucket_name", "requestdatetime", "remoteip", "requester", "requestid", "operation", "key", "request_uri", "httpstatus", "errorcode", "bytessent", "objectsize", "totaltime", "turnaroundtime", "referrer", "useragent", "versionid", "hostid", "sigv", "ciphersuite", "authtype", "endpoint", "tlsversion", "accesspointarn", "aclrequired", "sourceregion", "extra_fields", "unparsed_line", "source_object", "line_checksum", "record__base64", "day")
  VALUES ("source"."bucketowner", "source"."bucket_name", "source"."requestdatetime", "source"."remoteip", "source"."requester", "source"."requestid", "source"."operation", "source"."key", "source"."request_uri", "source"."httpstatus", "source"."errorcode", "source"."bytessent", "source"."objectsize", "source"."totaltime", "source"."turnaroundtime", "source"."referrer", "source"."useragent", "source"."versionid", "source"."hostid", "source"."sigv", "source"."ciphersuite", "source"."authtype", "source"."endpoint", "source"."tlsversion", "source"."accesspointarn", "source"."aclrequired", "source"."sourceregion", "source"."extra_fields", "source"."unparsed_line", "source"."source_object", "source"."line_checksum", "source"."record__base64", '2024-01-01')
