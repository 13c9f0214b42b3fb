SELECT "source_object", count(*), CAST(sum(CAST("line_checksum" AS decimal(38, 0))) AS varchar), count("unparsed_line"), 0,
  CAST(sum(CAST(CAST("daybook_hash" AS decimal(38, 0)) + "daybook_misplaced" AS decimal(38, 0))) AS varchar), CAST(NULL AS varchar)
FROM (
  SELECT "source_object", "line_checksum", "unparsed_line", 0 AS "daybook_misplaced",
    from_big_endian_64(xxhash64(concat(concat(X'',
      IF("accesspointarn" IS NULL, X'', X'FF7CC2E7657C3D3B' || to_utf8("accesspointarn")),
      IF("aclrequired" IS NULL, X'', X'FFCE9A9760CCDEB2' || to_utf8("aclrequired")),
      IF("authtype" IS NULL, X'', X'FF8D356E01E7976D' || to_utf8("authtype")),
      IF("bucket_name" IS NULL, X'', X'FFD3CD6B229345FC' || to_utf8("bucket_name")),
      IF("bucketowner" IS NULL, X'', X'FF1A0BE7EDD3C943' || to_utf8("bucketowner")),
      IF("bytessent" IS NULL, X'', X'FF47FF8DE5E34DC7' || to_big_endian_64("bytessent")),
      IF("ciphersuite" IS NULL, X'', X'FF1C338A712FDD58' || to_utf8("ciphersuite")),
      IF("endpoint" IS NULL, X'', X'FF55C00340046AA8' || to_utf8("endpoint")),
      IF("errorcode" IS NULL, X'', X'FF9564C5B7C17B51' || to_utf8("errorcode")),
      IF("extra_fields" IS NULL, X'', X'FF72E29C9DA255E6' || to_utf8("extra_fields")),
      IF("hostid" IS NULL, X'', X'FF2E379B6B95B413' || to_utf8("hostid")),
      IF("httpstatus" IS NULL, X'', X'FF43CBE446BBCD88' || to_big_endian_64("httpstatus")),
      IF("key" IS NULL, X'', X'FF447762562DE143' || to_utf8("key")),
      IF("line_checksum" IS NULL, X'', X'FFC252FECF3BA913' || to_big_endian_64("line_checksum")),
      IF("objectsize" IS NULL, X'', X'FFE92099C6945EBA' || to_big_endian_64("objectsize")),
      IF("operation" IS NULL, X'', X'FF0DB9DA98C536C6' || to_utf8("operation")),
      IF("referrer" IS NULL, X'', X'FFAA30B82CDE2558' || to_utf8("referrer")),
      IF("remoteip" IS NULL, X'', X'FFCE8EFD33F883F9' || to_utf8("remoteip")),
      IF("request_uri" IS NULL, X'', X'FF4235EDD69750CB' || to_utf8("request_uri")),
      IF("requestdatetime" IS NULL, X'', X'FF6EFAF5BD53F518' || to_big_endian_64(date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', "requestdatetime")) * 1000000 + CAST(substr(CAST(CAST("requestdatetime" AS timestamp(6)) AS varchar), -6) AS bigint)))), concat(X'',
      IF("requester" IS NULL, X'', X'FFD27C1A4A327ECF' || to_utf8("requester")),
      IF("requestid" IS NULL, X'', X'FF12F2971436002C' || to_utf8("requestid")),
      IF("sigv" IS NULL, X'', X'FFAD5A7B00CC2A48' || to_utf8("sigv")),
      IF("sourceregion" IS NULL, X'', X'FF3271932B579162' || to_utf8("sourceregion")),
      IF("tlsversion" IS NULL, X'', X'FF9CF8B204A16B81' || to_utf8("tlsversion")),
      IF("totaltime" IS NULL, X'', X'FF830A57CC37FD7C' || to_big_endian_64("totaltime")),
      IF("turnaroundtime" IS NULL, X'', X'FF777ABC9B5F6C0A' || to_big_endian_64("turnaroundtime")),
      IF("unparsed_line" IS NULL, X'', X'FFD85238A77EE173' || to_utf8("unparsed_line")),
      IF("useragent" IS NULL, X'', X'FF06225A26B2303B' || to_utf8("useragent")),
      IF("versionid" IS NULL, X'', X'FF681BB3806E9177' || to_utf8("versionid")))))) AS "daybook_hash"
  FROM "logs"."access"
  WHERE "day" = '2024-01-01'
) AS "rows"
GROUP BY 1
