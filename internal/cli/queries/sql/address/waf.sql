-- matches: httprequest_clientip
SELECT CAST("timestamp" AS timestamp) AS "time", httprequest_httpmethod AS action,
  concat_ws('', httprequest_host, httprequest_uri) AS target,
  concat_ws(' by ', "action", terminatingruleid) AS outcome, CAST(NULL AS varchar) AS actor
FROM {{dataset}}
WHERE httprequest_clientip = {{ip}}
