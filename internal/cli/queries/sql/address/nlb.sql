-- matches: client_ip
SELECT CAST("time" AS timestamp) AS "time", 'TLS' AS action,
  coalesce(domain_name, elb) AS target,
  coalesce('alert ' || CAST(incoming_tls_alert AS varchar), tls_protocol_version) AS outcome, CAST(NULL AS varchar) AS actor
FROM {{dataset}}
WHERE client_ip = {{ip}}
