-- matches: request_ip
SELECT CAST("timestamp" AS timestamp) AS "time", request_verb AS action,
  coalesce(url, elb_name) AS target,
  CAST(elb_response_code AS varchar) AS outcome, user_agent AS actor
FROM {{dataset}}
WHERE request_ip = {{ip}}
