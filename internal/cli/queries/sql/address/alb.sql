-- matches: client_ip
SELECT CAST("time" AS timestamp) AS "time", request_verb AS action,
  request_url AS target,
  CAST(elb_status_code AS varchar) AS outcome, user_agent AS actor
FROM {{dataset}}
WHERE client_ip = {{ip}}
