MERGE INTO "logs"."access" AS "target"
USING (
  SELECT * FROM (SELECT * FROM "logs"."access__aside" WHERE "day" = '2024-01-01' AND "daybook_aside" = 'a1') AS "aside"
  FULL JOIN (VALUES true) AS "old" ("daybook_old") ON false
  WHERE (SELECT count(*) FROM "logs"."access__aside" WHERE "day" = '2024-01-01' AND "daybook_aside" = 'a1') = 20
) AS "source"
ON "target"."day" = '2024-01-01' AND "target"."day" = IF("source"."daybook_old", '2024-01-01')
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND "source"."daybook_old" IS NULL THEN INSERT ("bucketowner", "bucket_name", "requestdatetime", "remoteip", "requester", "requestid", "operation", "key", "request_uri", "httpstatus", "errorcode", "bytessent", "objectsize", "totaltime", "turnaroundtime", "referrer", "useragent", "versionid", "hostid", "sigv", "ciphersuite", "authtype", "endpoint", "tlsversion", "accesspointarn", "aclrequired", "sourceregion", "extra_fields", "unparsed_line", "source_object", "line_checksum", "record__base64", "day")
  VALUES ("source"."bucketowner", "source"."bucket_name", "source"."requestdatetime", "source"."remoteip", "source"."requester", "source"."requestid", "source"."operation", "source"."key", "source"."request_uri", "source"."httpstatus", "source"."errorcode", "source"."bytessent", "source"."objectsize", "source"."totaltime", "source"."turnaroundtime", "source"."referrer", "source"."useragent", "source"."versionid", "source"."hostid", "source"."sigv", "source"."ciphersuite", "source"."authtype", "source"."endpoint", "source"."tlsversion", "source"."accesspointarn", "source"."aclrequired", "source"."sourceregion", "source"."extra_fields", "source"."unparsed_line", "source"."source_object", "source"."line_checksum", "source"."record__base64", '2024-01-01')
