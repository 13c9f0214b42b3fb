-- matches: client_ip
SELECT CAST("time" AS timestamp) AS "time", coalesce(tls_protocol, 'TCP') AS action,
  'port ' || CAST(listener_port AS varchar) AS target,
  tls_verify_status AS outcome, leaf_client_cert_subject AS actor
FROM {{dataset}}
WHERE client_ip = {{ip}}
