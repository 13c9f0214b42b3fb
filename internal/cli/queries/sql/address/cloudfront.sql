-- matches: c_ip
SELECT coalesce(TRY_CAST(CAST("date" AS varchar) || ' ' || "time" AS timestamp), timestamp_ms, "timestamp") AS "time", cs_method AS action,
  concat_ws('', coalesce(x_host_header, cs_host), cs_uri_stem) AS target,
  CAST(sc_status AS varchar) AS outcome, cs_user_agent AS actor
FROM {{dataset}}
WHERE c_ip = {{ip}}
